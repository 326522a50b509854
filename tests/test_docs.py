"""The manual says what the product does."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from qaloop.cli.main import app
from qaloop.core.config import Config
from qaloop.core.flow import load_flow
from tests.support.installs import examples_in

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_command_reference_is_current():
    written = subprocess.check_output([sys.executable, ROOT / "scripts" / "commands_page.py"], text=True)
    assert (ROOT / "docs" / "commands.md").read_text() == written


def config_table(section):
    return (ROOT / "docs" / "config.md").read_text().partition(f"## `[{section}]`")[2].partition("\n## ")[0]


@pytest.mark.parametrize("section", Config.model_fields)
def test_the_config_reference_gives_the_true_defaults(section):
    rows = re.findall(r"^\| `(\w+)` \| `([^`]*)` \|", config_table(section), re.M)
    stated = tomllib.loads("\n".join(f"{key} = {default}" for key, default in rows))
    needed = {"url": "http://localhost/"} if section == "app" else {}
    model = Config.model_fields[section].annotation
    assert stated and model(**needed, **stated).model_dump() == model(**needed).model_dump()


@pytest.mark.parametrize("section", Config.model_fields)
def test_the_config_reference_has_every_key_and_no_other(section):
    table = config_table(section)
    listed = {
        key for cell in re.findall(r"^\| (`.*?) \|", table, re.M) for key in re.findall(r"`(\w+)`", cell)
    }
    fields = Config.model_fields[section].annotation.model_fields
    assert listed == {field.alias or name for name, field in fields.items()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_example_is_a_valid_config_and_each_link_leads_somewhere(page):
    text = page.read_text()
    for example in map(tomllib.loads, re.findall(r"```toml\n(.*?)```", text, re.S)):
        if "rules" not in example:  # Those are the command policy's.
            Config.model_validate(example | {"app": {"url": "http://localhost/", **example.get("app", {})}})
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
        ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_json_example_loads_as_a_flow_or_as_the_steps_of_one(page, tmp_path):
    for example in map(json.loads, re.findall(r"```json\n(.*?)```", page.read_text(), re.S)):
        if "mcpServers" not in example:  # That is an MCP client's config.
            flow = {"version": 2, "steps": example} if isinstance(example, list) else example
            (file := tmp_path / "example.json").write_text(json.dumps(flow))
            assert load_flow(file).steps


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_program_accepts_each_example_of_a_command(page):
    for program, *arguments in examples_in(page):
        if program == "qaloop":
            app.parse_args(arguments, exit_on_error=False)


def test_ci_runs_each_example_of_the_readme_that_the_first_night_does_not():
    programs = {words[0] for words in examples_in(ROOT / "README.md")} - {"uv", "cd", "qaloop"}
    assert programs <= {line.partition(" ")[0] for line in (ROOT / ".ci" / "run").read_text().splitlines()}
