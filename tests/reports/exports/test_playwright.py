"""Exported tests, run by Playwright's own runner: red on the faulty app and green on the mended one."""

import json
import re
import subprocess
from pathlib import Path

from playwright.async_api import async_playwright

from qaloop.core.flow import Flow
from qaloop.drivers.web.browser import installed_browsers
from tests.support.command_line import PROGRAM, environment, qaloop
from tests.support.mornings import HOSTILE, Morning
from tests.support.site import HEAD

MODULES = Path(__file__).parents[2] / "node" / "node_modules"
HOME = {"do": "goto", "url": "/"}
LOGIN = [
    {"do": "goto", "url": "/login"},
    {"do": "type", "target": {"name": "Password"}, "env": "SHOP_PASSWORD"},
    {"do": "press", "key": "enter"},
]
FLOWS = {
    HOSTILE: [
        HOME,
        {"do": "type", "target": {"role": "textbox", "name": "Note"}, "text": '"); throw `${1}`'},
        {"do": "select", "target": {"role": "combobox"}, "option": "Work"},
        {"expect": "value", "target": {"css": "select"}, "equals": "Work"},
        {"do": "click", "target": {"text": "save", "within": {"css": "main"}}},
        {"expect": "hidden", "target": {"text": "Nothing yet"}},
        {"expect": "count", "target": {"role": "button"}, "at_least": 1},
        {"expect": "text", "target": {"role": "status"}, "equals": 'Saved "); throw `${1}` for s3cret'},
    ],
    "A name": [
        HOME,
        {"expect": "walker", "walker": "unnamed-control", "target": {"role": "button", "css": "#pin"}},
    ],
    "An error": [HOME, {"expect": "walker", "walker": "script-error", "fault": "Error: no row #"}],
    "An image": [HOME, {"expect": "walker", "walker": "failed-request", "fault": "GET /logo-#.svg 404"}],
    "Two users": [
        HOME,
        {"do": "as", "user": "visitor", "same_page": True},
        {"do": "click", "target": {"text": "Save"}},
        {"do": "as", "user": "bob"},
        {"do": "click", "target": {"text": "Save"}},
        {"do": "as", "user": "first"},
        {"expect": "visible", "target": {"text": "Nothing yet"}},
        {"do": "as", "user": "bob"},
        {"expect": "text", "target": {"role": "status"}, "equals": "Saved for bob"},
    ],
    "A capture": [HOME, {"do": "capture", "name": "a"}, {"expect": "visible", "target": {"name": "Pin"}}],
    "A rule": [
        HOME,
        {"do": "click", "target": {"text": "Save"}},
        {"read": "said", "target": {"role": "status"}},
        {"expect": "holds", "that": "said[0].text.startsWith('Saved')"},
    ],
}
PAGE = """
<main><input aria-label="Note"><select aria-label="Tag"><option>Home<option value=w>Work</select>
<button onclick="said.textContent = {said}">Save</button><p id=said role=status>Nothing yet</p></main>
<iframe title=Tools src=/tools></iframe><img alt=Logo src=/logo-12.svg><script>{script}</script>
"""


def serve(site, is_mended):
    saved = "`Saved ${document.querySelector('input').value} for ${sessionStorage.user}`"
    parts = (
        {"said": saved, "script": ""}
        if is_mended
        else {"said": "'Lost'", "script": "throw Error('no row 7')"}
    )
    site.pages["/"] = HEAD + PAGE.format(**parts)
    site.pages["/login"] = HEAD + '<input aria-label=Password onchange="sessionStorage.user = value">'
    site.pages["/tools"] = HEAD + f"<button id=pin style='padding: 20px'>{'Pin' * is_mended}</button>"
    site.pages["/logo-12.svg"] = "<svg xmlns='http://www.w3.org/2000/svg'/>" * is_mended


def run_playwright(folder, site):
    env = environment(BASE_URL=site.url, SHOP_PASSWORD="s3cret")
    env["PATH"] = f"{PROGRAM.parent}:{env['PATH']}"
    command = [MODULES / ".bin" / "playwright", "test", "--reporter=json", "--workers=1", "--timeout=120000"]
    report = json.loads(subprocess.run(command, cwd=folder, env=env, capture_output=True).stdout)
    assert report["errors"] == []
    results = [suite["specs"][0]["tests"][0]["results"][0] for suite in report["suites"]]
    return [re.sub(r"\x1b\[\d+m", "", each.get("error", {}).get("message", "passed")) for each in results]


async def test_an_exported_test_fails_for_its_bug_and_passes_once_that_is_fixed(tmp_path, site):
    (tmp_path / "qaloop.toml").write_text(
        f'[app]\nurl = "{site.url}"\nlogin = "login.json"\nusers.bob.login = "bob.json"'
    )
    bobs = [LOGIN[0], {"do": "type", "target": {"name": "Password"}, "text": "bob"}, LOGIN[2]]
    (tmp_path / "bob.json").write_text(json.dumps({"steps": bobs}))
    (tmp_path / "login.json").write_text(json.dumps({"steps": LOGIN}))
    (tmp_path / "node_modules").symlink_to(MODULES)
    async with async_playwright() as playwright:
        launching = {"use": {"launchOptions": {"executablePath": installed_browsers(playwright)[0]}}}
    (tmp_path / "playwright.config.js").write_text(f"export default {json.dumps(launching)};")
    morning = Morning(tmp_path).begin()
    numbers = [
        morning.file(title, flow=Flow(version=1 + (title == "A rule"), steps=steps)).id
        for title, steps in FLOWS.items()
    ]

    exported = qaloop(tmp_path, "export", "playwright", *numbers, "--output", "e2e")
    assert ["calls qaloop" in line for line in exported.out.splitlines()] == [False] * 5 + [True] * 2

    serve(site, is_mended=False)
    causes = ("Lost", '"noun"', "no row 7", "GET /logo-12.svg 404", "Lost", "Pin", "Lost")
    for cause, message in zip(causes, run_playwright(tmp_path, site), strict=True):
        assert cause in message
    serve(site, is_mended=True)
    assert run_playwright(tmp_path, site) == ["passed"] * len(FLOWS)


def test_an_edited_test_is_not_overwritten_and_an_opinion_gives_none(morning):
    (morning.folder / "ticket-1.spec.js").write_text("// mine")
    assert "is there already" in qaloop(morning.folder, "export", "playwright", 1).err
    assert (morning.folder / "ticket-1.spec.js").read_text() == "// mine"
    assert "is an opinion" in qaloop(morning.folder, "export", "playwright", 7).err
