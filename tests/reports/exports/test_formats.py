from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from qaloop.core.text import one_line
from qaloop.reports.exports.markdown import as_text, night_markdown
from tests.support.command_line import qaloop
from tests.support.mornings import HOSTILE, PATCH, Morning, measured_morning

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.mark.parametrize(
    "text",
    [
        HOSTILE,
        "# a",
        "- a",
        "1. a",
        "1) a",
        "> a",
        "---",
        "a\n\n# b",
        "&lt; \\* ~~a~~",
        "![a](b)",
        "====",
        "a ##",
        "#",
    ],
)
def test_text_stays_text_in_markdown(text):
    _, inline, _ = blocks = MARKDOWN.parse(as_text(text))
    assert blocks[0].type == "paragraph_open"
    assert [(part.type, part.content.replace("\u2060", "")) for part in inline.children] == [
        ("text", one_line(text))
    ]


def test_text_mentions_nobody_and_refers_to_no_issue():
    assert MARKDOWN.renderInline(as_text("@all #12 GH-3")) == "@\u2060all #\u206012 GH-\u20603"


def test_raw_markdown_can_be_read():
    said = as_text('#999999 on #fff erases "#tag", as in #12')
    assert said == '`#999999` on `#fff` erases "#tag", as in #\u206012'


def test_markdown_names_the_rules_the_code_reached_and_what_was_never_reached(tmp_path):
    text = night_markdown(measured_morning(tmp_path).summary)
    for line in (
        "Held: The count is right.",
        "Night 1: 25%",
        "Night 2: 75%",
        "Export on /. A banner covers it.",
    ):
        assert line in text


def test_the_night_as_markdown_keeps_a_diff_inside_its_fence(morning):
    blocks = MARKDOWN.parse(qaloop(morning.folder, "report", "--format", "markdown", "--output", "-").out)
    assert [block.content for block in blocks if block.info == "diff"] == [PATCH]
    kinds = {part.type for block in blocks for part in block.children or ()}
    assert kinds == {"text", "strong_open", "strong_close"}


def test_the_night_as_json(morning):
    night = qaloop(morning.folder, "report", "--json").json
    assert (len(night["new"]), len(night["older"]), night["cost"]["usd"]) == (5, 1, 2.5)
    assert night["fixes"][0]["patch"] == PATCH


def test_in_junit_a_new_bug_fails_and_a_known_one_is_skipped(morning):
    suite = ElementTree.parse(qaloop(morning.folder, "report", "--format", "junit").out.strip()).getroot()
    assert [suite[0].get(each) for each in ("tests", "failures", "skipped", "errors")] == ["7", "5", "1", "0"]
    assert set(suite.attrib) == {"name", "time", "tests", "failures", "errors"}, "All that Jenkins allows."
    assert suite.find(".//skipped/..").get("name") == "#1 An old fault"


def test_a_baseline_fails_only_on_new_findings(morning):
    holding = ("report", "--baseline", "qa/baseline.json")
    assert qaloop(morning.folder, *holding).exit_code == 2
    assert qaloop(morning.folder, *holding, "--update-baseline").exit_code == 0
    morning.begin().file("A new fault")
    morning.end()
    ran = qaloop(morning.folder, *holding)
    assert (ran.exit_code, ran.err) == (1, "New: #8 A new fault\n")


def test_a_night_that_tested_nothing_passes_no_baseline(tmp_path):
    Morning(tmp_path).begin(reached=False).end("failed")
    (tmp_path / "known.json").write_text('{"known": []}')
    ran = qaloop(tmp_path, "report", "--baseline", "known.json", "--format", "junit", "--output", "-")
    assert (ran.exit_code, ElementTree.fromstring(ran.out).get("errors")) == (3, "1")
