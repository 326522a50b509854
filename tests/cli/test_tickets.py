"""`qaloop tickets` and `qaloop ticket`. Most run in this process, since a start costs a second."""

import json
from pathlib import Path

import pytest

from qaloop.cli.main import main
from qaloop.core.attempts import AttemptFacts, Work
from tests.support.command_line import Ran, qaloop
from tests.support.tickets import RECEIPT, file_ticket, tracker_in

pytestmark = pytest.mark.filterwarnings("ignore:Cyclopts application invoked without tokens")


@pytest.fixture
def tracker(tmp_path):
    tracker = tracker_in(tmp_path)
    file_ticket(tracker, "Save hides behind the [bold]footer[/bold]", severity="minor")
    file_ticket(tracker, "Sign-in \x1b[2Jfails", severity="critical", failures=1)
    file_ticket(tracker, "The logo is blurry", labels=("usability",), replays=0)
    return tracker


@pytest.fixture
def run(tracker, tmp_path, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.argv", ["qaloop", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Ran(ended.value.code, *capsys.readouterr())

    return run


def ids(ran):
    return [ticket["id"] for ticket in ran.json]


def test_the_list_has_the_promised_keys_and_the_most_severe_first(tracker, tmp_path):
    ran = qaloop(tmp_path, "tickets", "--json")
    promised = "walker title url targets widths themes severity id state confidence accepted labels"
    assert set(ran.json[0]) >= {*promised.split(), "occurrences", "urls", "first_bad_commit", "fix_commit"}
    assert ids(ran) == [2, 3, 1]
    assert json.loads(Path(ran.json[0]["flow"]).read_text())["steps"]


def test_the_list_can_be_searched_and_filtered(run):
    assert ids(run("tickets", "sign-in", "--json")) == [2]
    assert ids(run("tickets", "--label", "usability", "--json")) == [3]
    assert ids(run("tickets", "--severity", "minor", "--severity", "major", "--json")) == [3, 1]
    assert "first 1 of 3" in run("tickets", "--limit", 1).out
    run("ticket", 3, "dismiss")
    assert run("tickets", "logo").out == "No open ticket matches.\n--all adds 1 ticket in other states.\n"
    assert ids(run("tickets", "logo", "--all", "--json")) == [3]


def test_a_title_stays_text_in_the_terminal(run):
    shown = run("tickets").out + run("ticket", 1, 2).out
    assert shown.count("[bold]footer[/bold]") == 2
    assert "\x1b" not in shown


def test_each_action_reaches_the_ticket_and_shows_in_its_history(run, tracker):
    tracker.tickets.record_fix(1, "patch", RECEIPT, "a" * 40, "qaloop/night")
    for words in (
        (1, "reject", "--reason", "Too broad"),
        ("accept", 1, "#2"),
        (1, "severity", "major"),
        (1, "label", "checkout", "mobile"),
        (1, "unlabel", "bug"),
        (1, "comment", "404 on Tuesday"),
        (1, 3, "duplicate", 2),
        (1, "reopen"),
        (1, "close"),
        (1, "dismiss", "By", "design"),
        ("undo",),
    ):
        assert run("ticket", *words).exit_code == 0
    shown = run("ticket", 1, "--json").json
    assert (shown["state"], shown["severity"], shown["accepted"]) == ("closed", "major", True)
    assert shown["labels"] == ["checkout", "mobile"]
    history = run("ticket", 1).out
    for line in ("rejected: Too broad", '"404 on Tuesday"', "Same as #2.", "Dismissed: By design (undone)"):
        assert line in history
    assert "duplicate of #2" in run("ticket", 3).out


def test_a_patch_that_waits_for_a_person_is_shown_with_its_ticket(run, tracker):
    facts = AttemptFacts(ticket=3, outcome="proposed", reason="Only a person can judge it.", receipt=RECEIPT)
    attempt = tracker.attempts.record(facts, Work(patch="A patch"))
    shown = run("ticket", 3).out
    for line in ("proposed: Only a person", "✓ The gate exits 0", str(attempt.patch_file)):
        assert line in shown


def test_a_person_files_a_ticket_with_a_flow(run, tmp_path):
    steps = [{"do": "goto", "url": "/cart"}, {"expect": "visible", "target": {"text": "Total"}}]
    (tmp_path / "cart.json").write_text(json.dumps({"steps": steps}))
    [filed] = run("ticket", "new", "No total", "--flow", "cart.json", "--severity", "minor", "--json").json
    assert (filed["id"], filed["url"], filed["severity"]) == (4, "/cart", "minor")
    assert json.loads(Path(filed["flow"]).read_text())["steps"] == steps


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ((), "ticket ID..."),
        ((9,), "no ticket 9"),
        (("9" * 25,), "no ticket"),
        ((1, 9, "close"), "no ticket 9"),
        ((1, "banish"), "neither"),
        ((1, "comment"), "comment TEXT"),
        ((1, "comment", "x" * 20_001), "the limit is 20,000"),
        ((1, "severity", "huge"), "not a severity"),
        ((1, "duplicate", "two"), "duplicate ORIGINAL"),
        ((1, "accept", 2), "ID... accept"),
        ((1, "reject"), "is open"),
        ((1, "--severity", "major"), "only with"),
        (("new", " "), "needs a title"),
        (("new", "Title", "--flow", "missing.json"), "missing.json"),
        (("undo",), "nothing to undo"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_wrong_usage_is_explained_and_changes_nothing(run, tracker, words, complaint):
    before = tracker.search.revision()
    ran = run("ticket", *words)
    assert (ran.exit_code, ran.out) == (2, "")
    assert complaint in ran.err
    assert tracker.search.revision() == before
