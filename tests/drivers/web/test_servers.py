"""Apps behind a password, a certificate of their own, a base address or a strict policy; and phones."""

import json
import ssl
import subprocess
from base64 import b64encode

import pytest

from qaloop.core import steps
from qaloop.core.conditions import PHONE
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.driver import WebDriver
from qaloop.sandbox.ports import is_listening
from qaloop.walkers.protocol import Screen
from qaloop.walkers.registry import walker_named
from tests.support.command_line import qaloop
from tests.support.driving import click, texts, told
from tests.support.site import HEAD, Site

VIEWPORT = '<meta name="viewport" content="width=device-width">'


async def test_a_link_is_read_against_the_pages_base_address(show):
    driver = await show('<base href="/shop/"><a href="list?a=1">List</a><a href="#top">Top</a>')
    assert [node.url for node in (await driver.tree()).walk() if node.url] == ["/shop/list?a=1", "#top"]


async def test_a_broken_link_is_found_on_a_page_that_may_fetch_nothing(show, site):
    page = HEAD + '<a href="/gone">Help</a>'
    driver = await show(lambda _: (200, page, {"Content-Security-Policy": "default-src 'none'"}))
    [fault] = (await walker_named("broken-link").walk(Screen(driver, app_url=site.url))).faults
    assert fault.actual == "/gone answers 404."


@pytest.mark.parametrize("where", ["address", "variable"])
def test_an_app_behind_basic_authentication_is_tested_and_its_password_never_shown(site, tmp_path, where):
    def guarded(page):
        wanted = "Basic " + b64encode(b"demo:made-up@word").decode()
        asking = (401, "Who?", {"WWW-Authenticate": "Basic"})
        return lambda request: (200, page) if request.headers.get("Authorization") == wanted else asking

    script = """<script>fetch("/total").then((answer) => answer.text())
      .then((text) => (out.value = text))</script>"""
    site.pages |= {"/": guarded(f'{HEAD}<output id="out"></output>{script}'), "/total": guarded("3 orders")}
    url = site.url.replace("//", "//demo:made-up%40word@") if where == "address" else site.url
    (tmp_path / "qaloop.toml").write_text(f'[app]\nurl = "{url}"\nbasic_auth = "STAGING"\n')
    (tmp_path / "a.json").write_text(
        json.dumps({"steps": [{"expect": "visible", "target": {"text": "3 orders"}}]})
    )

    ran = qaloop(
        tmp_path, "replay", "a.json", **({"STAGING": "demo:made-up@word"} if where == "variable" else {})
    )

    assert ran.exit_code == 0 and "made-up" not in ran.out + ran.err


async def test_a_service_worker_registers_on_a_self_signed_subdomain_of_localhost(tmp_path):
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=shop -keyout key -out cert"
    subprocess.run(making.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with Site(tls) as site:
        script = "navigator.serviceWorker.register('/worker.js').then(() => (out.value = 'Registered'))"
        site.pages |= {
            "/": f'{HEAD}<output id="out"></output><script>window.done = {script}</script>',
            "/worker.js": ";",
        }
        url = site.url.replace("http://127.0.0.1", "https://shop.localhost")
        assert await is_listening(url)
        driver = WebDriver(DriverSettings(url=url))
        try:
            await driver.open(PHONE)
            await driver.perform(steps.Goto(url="/"))
            (tmp_path / "wait.js").write_text("() => window.done")
            assert await driver.evaluate(tmp_path / "wait.js") == ["Registered"]
            assert told(driver, "script-error") == []
        finally:
            await driver.close()


@pytest.mark.parametrize(("device", "seen"), [("phone", "touch false 390"), (None, "mouse true 390")])
async def test_a_phone_has_touch_and_no_hover_and_a_narrow_window_stays_a_desktop(show, device, seen):
    script = "out.value = [event.pointerType, matchMedia('(hover: hover)').matches, innerWidth].join(' ')"
    page = f'{VIEWPORT}<button onclick="{script}">Menu</button><output id="out"></output>'
    driver = await show(page, PHONE.model_copy(update={"device": device}))
    await click(driver, "Menu")
    assert await texts(driver) == [seen]
