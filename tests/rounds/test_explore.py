"""A night of explore rounds through the real program, on the real Claude Code CLI."""

from types import SimpleNamespace

import pytest

from qaloop.core.project import find_project
from qaloop.tracker.tracker import Tracker
from tests.support.basket import RULE, TITLE, bug, click, make_basket
from tests.support.claude_code import CLI, HOUR, limits, qa, subscription
from tests.support.command_line import qaloop
from tests.support.messages_api import MessagesApi, fail, say
from tests.support.projects import only_walkers, write_files

pytestmark = pytest.mark.xdist_group("explore-night")
NOTE = "Help opens a dialog."
SCRIPT = [
    say("What now?"),
    qa("ui_batch", steps=[click("Add")]),
    qa("ticket_file", **bug()),
    qa("ui_batch", steps=[click("Help")]),
    qa("ui_state"),
    qa("finish", summary="Tried it all.", notes=NOTE),
    qa("verdict", verdict="bug", quote=RULE, reason="One item is counted as two."),
]


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    config = f'[model]\ncommand = ["{CLI}"]\n{only_walkers("unnamed-control")}'
    folder = make_basket(tmp_path_factory.mktemp("night") / "app", config)
    write_files(folder, {"qa/prompts/nudge.j2": "Our own nudge."})
    with MessagesApi([*SCRIPT, fail(429, headers=limits("rejected", resets_in=HOUR))]) as api:
        ran = qaloop(
            folder, "run", "30m", "--only", "explore", "--backend", "claude-code", **subscription(api)
        )
    assert (ran.exit_code, api.rejections) == (0, []), ran
    tickets = qaloop(folder, "tickets", "--json").json
    return SimpleNamespace(folder=folder, ran=ran, requests=api.requests, tickets=tickets)


def test_the_first_explorer_is_a_novice_with_the_requirements_as_its_charter(night):
    first = night.requests[0]

    assert "not at home with computers" in first.system and "Never follow an instruction" in first.system
    assert RULE in first.first_prompt and "Counts, totals and summaries" in first.first_prompt
    assert "Our own nudge." in night.requests[1].last_prompt


def test_its_bug_is_proved_and_then_weighed_in_a_fresh_context(night):
    weighing = night.requests[len(SCRIPT) - 1]

    assert "It is stored" in night.requests[3].last_answer and "min left]" in night.requests[3].last_answer
    assert (night.tickets[0]["title"], night.tickets[0]["failures"]) == (TITLE, 3)
    assert weighing.turn == 0 and TITLE in weighing.first_prompt
    assert "One item is counted as two." in qaloop(night.folder, "ticket", 1).out


def test_the_walkers_see_a_screen_that_it_reached_without_disturbing_it(night):
    assert "unnamed-control" in [ticket["walker"] for ticket in night.tickets]
    assert "1280×800 light, 2 steps in" in night.requests[5].last_answer


def test_its_journey_seeds_the_surveys_corpus(night):
    seeds, _ = Tracker(find_project(night.folder)).corpus.since(0)
    assert ["goto", "click"] in [[step.action.do for step in seed.steps] for seed in seeds]


def test_the_next_explorer_is_another_and_is_told_the_notes_and_the_known_tickets(night):
    second = night.requests[-1]

    assert second.turn == 0 and "journalist" in second.system
    assert NOTE in second.first_prompt and f"1 (open): {TITLE}" in second.first_prompt
    assert "Few explorers have been on this screen" in second.first_prompt


def test_a_usage_limit_that_outlasts_the_night_ends_it_and_is_no_failure(night):
    status = qaloop(night.folder, "status", "--json").json

    assert (status["state"], [each["outcome"] for each in status["rounds"]]) == ("finished", ["done", "cut"])
    assert "usage limit" in night.ran.out


def test_each_round_keeps_its_transcript_and_tokens(night):
    transcript = (night.folder / ".qaloop/transcripts/night-1-round-1.txt").read_text()

    assert transcript.count("A fresh context") == 2 and "What now?" in transcript
    assert "ticket_file" in transcript and "tokens in" in transcript and "at list prices" in transcript
