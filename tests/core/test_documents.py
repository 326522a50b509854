"""Files as people save them give the clean result, or a message with the file and the cause."""

import pytest

from qaloop.core.errors import UsageError
from qaloop.core.flow import load_flow
from qaloop.core.personas import load_persona
from qaloop.core.prompts import render_prompt
from qaloop.engine.flow_files import json_files_in
from qaloop.sandbox.env_files import is_env_file, read_env_file
from qaloop.walkers.own import walkers_in
from tests.support.projects import write_files

STEPS = '"steps": [{"do": "reload"}]'


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"steps": [\n{"do": "reload"},\n]}', "trailing comma.*line 2"),
        (f"// smoke\n{{{STEPS}}}", "`// smoke`.*no comments"),
        ('{"steps": [{"do": “reload”}]}', "`“reload”.*straight double quotes"),
        (f'{{"locale": "German", {STEPS}}}', 'locale: "German" is not a language tag'),
    ],
)
def test_a_mistake_in_a_flow_is_named(tmp_path, text, said):
    write_files(tmp_path, {"a.json": text})
    with pytest.raises(UsageError, match=rf"a\.json.*{said}"):
        load_flow(tmp_path / "a.json")


@pytest.mark.parametrize(("locale", "said"), [("German", "not a language tag"), ("no", "in quotes")])
def test_a_personas_locale_must_be_a_language_tag(tmp_path, locale, said):
    write_files(tmp_path, {"qa/personas/books.md": f"---\nlocale: {locale}\n---\nYou keep the books."})
    with pytest.raises(UsageError, match=rf"books\.md: locale: .*{said}"):
        load_persona("books", tmp_path)


def test_a_locale_with_an_underscore_is_the_tag_that_a_browser_takes(tmp_path):
    write_files(tmp_path, {"a.json": f'{{"locale": "de_DE", {STEPS}}}'})
    assert load_flow(tmp_path / "a.json").locale == "de-DE"


def test_a_line_that_was_appended_as_utf_16_is_named(tmp_path):
    (tmp_path / ".env").write_bytes(b"A=1\r\n" + "B=2\r\n".encode("utf-16-le"))
    with pytest.raises(UsageError, match=r"\.env is not UTF-8 text: line 2"):
        read_env_file(tmp_path / ".env", (), {})


def test_a_prompt_that_is_not_utf_8_is_named(tmp_path):
    (tmp_path / "qa/prompts").mkdir(parents=True)
    (tmp_path / "qa/prompts/doctor.j2").write_text("Café", encoding="cp1252")
    with pytest.raises(UsageError, match=r"doctor\.j2 is not UTF-8"):
        render_prompt("doctor", tmp_path)


def test_a_file_ending_in_capitals_counts(tmp_path):
    write_files(tmp_path, dict.fromkeys(["A.JSON", "LOUD.JS", "DEV.ENV", "qa/personas/BOOKS.MD"], "Text"))
    assert list(json_files_in(tmp_path)) == [tmp_path / "A.JSON"]
    assert [each.name for each in walkers_in(tmp_path)] == ["LOUD"]
    assert (is_env_file(tmp_path / "DEV.ENV"), load_persona("BOOKS.MD", tmp_path).text) == (True, "Text")
