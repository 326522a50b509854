"""The tracker of a release still works, and knows its bugs when they are seen again."""

import json
import signal
import sqlite3
from contextlib import closing

import httpx2
import pytest

from qaloop.core.events import FindingDropped
from tests.released.project import HERE, RECORDING, Shop
from tests.released.surface import json_keys, tool_lines
from tests.support.command_line import start_qaloop
from tests.support.projects import git, only_walkers
from tests.support.tickets import tracker_in

RELEASES = sorted({path.parent for path in HERE.glob("*/*.db")} | {RECORDING} - {None})
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def explore(shop, words):
    """The answers to a model that reports a bug and gives an opinion."""
    steps = [
        {"do": "goto", "url": "/search.html"},
        {"do": "type", "target": {"role": "textbox", "name": "Search"}, "text": words},
        {"do": "click", "target": {"role": "button", "name": "Find"}},
    ]
    report = {"expected": "It is found.", "actual": "It is not.", "same_as": "new"}
    found = {"expect": "text", "target": {"role": "status"}, "equals": "1 found"}
    calls = [
        ("ui_batch", {"steps": steps}),
        (
            "ticket_file",
            {"title": f"No {words} is found", "severity": "major", "expectation": found} | report,
        ),
        ("ticket_opinion", {"title": "The shop looks bare"} | report),
        ("finish", {"summary": "Searched."}),
    ]
    tools, answers = shop.with_model(calls, "run", "10m", "--only", "explore", "--persona", "journalist")
    return tools, answers[1:3]


def survey(shop):
    ran = shop.qaloop("run", "10m", "--only", "survey")
    assert ran.exit_code == 0, ran


def tickets(shop):
    return shop.qaloop("tickets", "--all", "--json").json


@pytest.fixture(scope="module", autouse=True)
def recorded(tmp_path_factory):
    if not RECORDING or (RECORDING / "night.db").exists():
        return
    folder = tmp_path_factory.mktemp("recorded")
    shop = Shop(folder)
    survey(shop)
    explore(shop, "pear")
    RECORDING.mkdir(exist_ok=True)
    with closing(sqlite3.connect(shop.tracker)) as database:
        database.execute("UPDATE events SET event = replace(event, ?, '')", (str(folder),))
        database.commit()
        database.execute("PRAGMA page_size = 1024")
        database.execute("VACUUM INTO ?", (str(RECORDING / "night.db"),))


@each_release
def test_a_survey_files_no_old_ticket_again(release, tmp_path):
    shop = Shop(tmp_path, release / "night.db")
    with closing(sqlite3.connect(shop.tracker)) as database:  # So that `urls` shows what was seen again.
        database.executescript("DELETE FROM occurrences")
    before = {each["id"]: each for each in tickets(shop)}
    survey(shop)
    after = tickets(shop)
    walkers = {each["walker"] for each in before.values()} - {None}
    assert {"filler", "empty_search", "script-error", "overlap", "dead-control"} <= walkers
    assert [each["title"] for each in after if each["id"] not in before and each["walker"] in walkers] == []
    old = [each for each in after if each["id"] in before and each["walker"]]
    assert [each["title"] for each in old if not each["urls"]] == []


@each_release
def test_what_a_model_reports_again_is_known_as_the_old_ticket(release, tmp_path, still_has):
    shop = Shop(tmp_path, release / "night.db", only_walkers())
    count = len(tickets(shop))
    tools, answers = explore(shop, "plum")
    assert "It is stored" in answers[0] and "Already known" in answers[1], answers
    # The report was replayed and not dropped, and yet there is no new ticket.
    tracker = tracker_in(shop.tracker.parent.parent)
    assert tracker.unproved.all() == tracker.nights.events(tracker.nights.latest().id, FindingDropped) == []
    assert len(tickets(shop)) == count
    still_has("explorer_tools", tool_lines(tools))


@each_release
def test_an_old_ticket_is_fixed_and_reported_with_the_same_json_keys(release, tmp_path, still_has):
    shop = Shop(tmp_path, release / "night.db", only_walkers("unnamed-control"))
    [number] = [each["id"] for each in tickets(shop) if each["walker"] == "unnamed-control"]
    calls = [
        ("file_edit", {"path": "index.html", "old": 'id="buy"', "new": 'id="buy" aria-label="Buy"'}),
        ("fix_submit", {"summary": "Name the button"}),
    ]
    tools, _ = shop.with_model(calls, "fix", number)
    still_has("fixer_tools", tool_lines(tools))
    fixed = shop.qaloop("ticket", number, "--json").json
    assert "aria-label" in git(shop.folder, "show", fixed["fix_commit"])
    outputs = {
        "ticket": fixed,
        "tickets": tickets(shop),
        "ticket accept": shop.qaloop("ticket", number % 2 + 1, "accept", "--json").json,
        "status": shop.qaloop("status", "--json").json,
        "report": shop.qaloop("report", "--json").json,
        "policy test": shop.qaloop("policy", "test", "git push", "--json").json,
    }
    still_has("json_of_tickets", (line for name, value in outputs.items() for line in json_keys(name, value)))


@pytest.mark.parametrize("listed", sorted(HERE.glob("*/triaged.json")), ids=lambda path: path.parent.name)
def test_tickets_in_every_state_read_as_they_did(listed, tmp_path):
    shop = Shop(tmp_path, listed.with_suffix(".db"))
    now = {each["id"]: each for each in tickets(shop)}
    for then in json.loads(listed.read_text()):
        assert {key: now[then["id"]][key] for key in then} == then


@each_release
def test_triage_answers_at_its_routes(release, tmp_path, still_has):
    server = start_qaloop(Shop(tmp_path, release / "night.db").folder, "triage")
    try:
        url = server.stdout.readline().strip()
        origin = {"Origin": "/".join(url.split("/")[:3])}
        with httpx2.Client(base_url=url, headers=origin, timeout=120, trust_env=False) as client:
            for path in ("", "tickets/1", "report"):
                assert client.get(path).raise_for_status().headers["content-type"].startswith("text/html")
            assert client.get("files/tickets/1/evidence/none.png").text == "There is no such evidence."
            query = {"text": "", "states": ["open"], "severities": [], "labels": [], "order": "severity"}
            bodies = {
                "list": {"query": query, "page": 0, "holding": 1},
                "numbers": query,
                "act": {"action": "comment", "tickets": [1], "text": "Seen"},
                "tickets/1/replay": {},
                "stop": {},
            }
            answers = {path: client.post(path, json=body) for path, body in bodies.items()}
            answers["pulse"] = client.get("pulse")
    finally:
        server.send_signal(signal.SIGINT)
        server.communicate()
    said = {path: answer.raise_for_status().json() for path, answer in answers.items()}
    assert 1 in said["numbers"] and said["tickets/1/replay"]["exit_code"] == 1
    still_has("triage_routes", (line for path, value in said.items() for line in json_keys(path, value)))
