"""Fix rounds on a tiny static site, in this process, with a scripted model."""

import re
from datetime import timedelta

import pytest

from qaloop.core.events import CommandStarted, Notice, ToolCalled
from qaloop.core.flow import Flow
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.core.steps import ExpectVisible, Goto
from qaloop.core.targets import Target
from qaloop.gate.queue import fixes_to_carry, tickets_to_fix
from qaloop.rounds import fix
from qaloop.rounds.job import Job
from qaloop.sandbox.workspace import open_workspace
from tests.support.fixing import FEW_WALKERS
from tests.support.messages_api import MessagesApi, call
from tests.support.mornings import Morning
from tests.support.projects import STATIC, commit, git, make_project, use_model
from tests.support.site import HEAD
from tests.support.tickets import RECEIPT, file_ticket, tracker_in

CONFIG = FEW_WALKERS + STATIC + '[fix]\ngate = "sh gate.sh"\n'
FILES = {"index.html": HEAD + "\n<h1>Shop</h1>\n<p>Hi</p>\n", "gate.sh": "! grep -l TODO *.html\n"}
BRANCH = "qaloop/tonight"
GREET = call("file_edit", path="index.html", old="Hi", new="Welcome")
SUBMIT = call("fix_submit", summary="Greet properly")


class Shop:
    def __init__(self, folder, monkeypatch):
        self.folder, self.tracker = make_project(folder, FILES, CONFIG), tracker_in(folder)
        self.events, self.requests = [], []
        monkeypatch.setenv("ANTHROPIC_API_KEY", MessagesApi.key)

    def file_opinion(self):
        flow = Flow(steps=(Goto(url="/"),))
        ticket = file_ticket(self.tracker, "The greeting is curt", replays=0, walker=None, flow=flow)
        self.tracker.triage.accept([ticket.id])
        return ticket.id

    def file_missing(self, text, url="/"):
        flow = Flow(steps=(Goto(url=url), ExpectVisible(target=Target(text=text))))
        return file_ticket(self.tracker, f"{text} is missing", walker=None, flow=flow, backing="Docs.").id

    def fix_by_hand(self, name, files=None):
        """As an earlier night would have left it."""
        number = self.file_missing(name, f"/{name}.html")
        made = commit(self.folder, {f"{name}.html": HEAD + name, **(files or {})}, f"Add {name}")
        self.tracker.tickets.record_fix(number, "", RECEIPT, made, "qaloop/earlier")
        return number

    async def round(self, ticket, *script):
        deadline = now() + timedelta(hours=8)
        with MessagesApi(list(script)) as api:
            (self.folder / "qaloop.toml").write_text(CONFIG)
            use_model(self.folder, api)
            with open_workspace(find_project(self.folder)) as workspace:
                self.source = source = workspace.source
                self.night = self.tracker.nights.begin(deadline, source.base_commit, BRANCH).id
                limits = {"deadline": deadline, "limit": timedelta(minutes=20), "budget_usd": 5}
                place = {
                    "workspace": workspace,
                    "commit": source.tip(BRANCH) or source.base_commit,
                    "branch": BRANCH,
                }
                job = Job(kind="fix", night=self.night, number=1, ticket=ticket, **limits, **place)
                ended = await fix.run(job, self.events.append)
        self.requests = api.requests
        return ended

    def told(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


@pytest.fixture
def shop(tmp_path, monkeypatch):
    return Shop(tmp_path / "shop", monkeypatch)


async def test_a_gate_that_is_already_red_ends_fixing_before_any_model_is_asked(shop):
    commit(shop.folder, {"old.html": "TODO"})
    number = shop.file_missing("Welcome")
    ended = await shop.round(number)
    assert (ended.outcome, ended.is_final, shop.requests) == ("refused", True, [])
    assert any("already red" in each.text and "old.html" in each.text for each in shop.told(Notice))
    assert shop.tracker.tickets.get(number).failed_fixes == 0


async def test_a_rejections_reason_reaches_the_model_which_may_decline(shop):
    number = shop.file_missing("Welcome")
    shop.tracker.tickets.record_fix(number, "+<p>WELCOME</p>", RECEIPT, "0" * 40, "qaloop/earlier")
    shop.tracker.triage.reject_fix([number], "No shouting.")
    ended = await shop.round(
        number, GREET, call("fix_decline", because="by design", reason="It is our tone.")
    )

    assert "No shouting." in shop.requests[0].first_prompt
    minutes = int(re.search(r"\[(\d+) min left]", str(shop.requests[1].body))[1])
    assert minutes < 20  # The round's limit comes long before the night's end.
    [waiting] = shop.tracker.attempts.waiting()
    assert (ended.outcome, waiting.outcome) == ("refused", "declined")
    assert waiting.reason == "The model declined (by design): It is our tone."
    assert "+<p>Welcome</p>" in waiting.patch
    assert not tickets_to_fix(shop.tracker, find_project(shop.folder).config.fix, shop.night + 1)


async def test_a_preview_warns_of_a_pass_that_the_gate_would_refuse(shop):
    hiding = call("file_edit", path="index.html", old="<p>Hi", new='<p style="opacity: 0.01">Welcome')
    await shop.round(
        shop.file_missing("Welcome"), hiding, call("fix_preview"), call("fix_decline", reason="Too hard.")
    )
    assert "The flow passes. But this would be refused" in shop.told(ToolCalled)[1].answer


async def test_an_accepted_opinion_gets_an_expectation_and_is_fixed_like_any_other(shop):
    number = shop.file_opinion()
    expecting = call("fix_expect", expectation={"expect": "visible", "target": {"text": "Welcome"}})
    ended = await shop.round(number, expecting, GREET, SUBMIT)

    ticket = shop.tracker.tickets.get(number)
    assert (ended.outcome, ticket.state, ticket.confidence) == ("committed", "fixed", "proved")
    assert '"text": "Welcome"' in git(shop.folder, "show", f"{BRANCH}:qa/flows/1-the-greeting-is-curt.json")
    observed = {check.rule: check.observed for check in ticket.receipt.checks}
    assert observed["requirements"] == "No requirements are configured."
    assert "fix.test is not configured" in observed["own-tests"]
    answer = shop.told(ToolCalled)[-1].answer
    assert answer.startswith("Committed") and all(check.name in answer for check in ticket.receipt.checks)


async def test_an_opinion_with_no_expectation_leaves_a_patch_and_pictures_but_no_commit(shop):
    number = shop.file_opinion()
    await shop.round(number, GREET, call("fix_preview"), SUBMIT)

    [waiting] = shop.tracker.attempts.waiting()
    assert (waiting.outcome, waiting.receipt.refusal, shop.source.tip(BRANCH)) == ("proposed", None, None)
    assert "+<p>Welcome</p>" in waiting.patch
    assert waiting.before.read_bytes() != waiting.after.read_bytes()
    assert shop.tracker.tickets.get(number).state == "open"


async def test_a_fix_is_not_built_on_one_that_was_rejected_during_the_night(shop):
    morning = Morning(shop.folder).begin(branch=BRANCH)
    morning.fix(morning.file("Help is missing"), {"help.html": HEAD + "Help"})
    shop.tracker.triage.reject_fix([1])
    assert (await shop.round(shop.file_missing("Welcome"), GREET, SUBMIT)).outcome == "committed"
    assert git(shop.folder, "log", "--format=%s", f"main..{BRANCH}") == "Greet properly"


async def test_a_commit_that_a_killed_round_did_not_record_is_adopted(shop):
    number = shop.file_missing("Welcome")
    git(shop.folder, "switch", "--quiet", "--create", BRANCH)
    made = commit(shop.folder, {"index.html": HEAD + "Welcome"}, f"Greet\n\nQaloop-Ticket: {number}")
    git(shop.folder, "switch", "--quiet", "main")
    shop.tracker.tickets.record_attempt(number, "", RECEIPT)
    assert (await shop.round(number)).outcome == "committed"
    assert shop.tracker.tickets.get(number).fix_commit == made


async def test_a_night_carries_over_only_the_fixes_that_still_apply_and_pass(shop):
    git(shop.folder, "switch", "--quiet", "--create", "qaloop/earlier")
    kept, rejected, squashed = (shop.fix_by_hand(name) for name in ("kept", "rejected", "squashed"))
    conflicting = shop.fix_by_hand("conflicting")
    red = shop.fix_by_hand("red", {"later.html": "TODO"})
    git(shop.folder, "switch", "--quiet", "main")
    commit(shop.folder, {"conflicting.html": "Mine", "squashed.html": HEAD + "squashed"})
    shop.tracker.triage.reject_fix([rejected])
    earlier = git(shop.folder, "rev-parse", "qaloop/earlier")

    assert (await shop.round(None)).outcome == "done"

    tickets = shop.tracker.tickets
    assert (
        git(shop.folder, "log", "--format=%H %s", f"main..{BRANCH}")
        == f"{tickets.get(kept).fix_commit} Add kept"
    )
    assert [tickets.get(number).state for number in (squashed, conflicting, red)] == ["fixed", "open", "open"]
    outcomes = {each.ticket: each.outcome for each in shop.tracker.attempts.of_night(shop.night)}
    assert outcomes == {kept: "carried", conflicting: "left-behind", red: "left-behind"}
    assert git(shop.folder, "rev-parse", "qaloop/earlier") == earlier

    git(shop.folder, "branch", "--delete", "--force", "qaloop/earlier", BRANCH)
    assert fixes_to_carry(shop.tracker, shop.source) == []


async def test_fixes_that_all_still_apply_keep_their_commits_and_cost_one_gate(shop):
    git(shop.folder, "switch", "--quiet", "--create", "qaloop/earlier")
    for name in ("one", "two"):
        shop.fix_by_hand(name)
    git(shop.folder, "switch", "--quiet", "main")
    await shop.round(None)
    assert shop.source.tip(BRANCH) == shop.source.tip("qaloop/earlier")
    assert [each.purpose for each in shop.told(CommandStarted)] == ["gate"]
