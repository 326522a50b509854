"""Stored nights, made with no app, for the pages and exports that tell of them."""

from datetime import timedelta
from io import BytesIO

from PIL import Image

from qaloop.core import events
from qaloop.core.attempts import AttemptFacts, Work
from qaloop.core.code import FileReach, Outline
from qaloop.core.conditions import STANDARD
from qaloop.core.evidence import Capture
from qaloop.core.flow import Flow
from qaloop.core.map import Move, ScreenIdentity
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.core.steps import Click, ExpectVisible, Goto
from qaloop.core.targets import Target
from qaloop.core.tickets import Proof
from qaloop.gate.fix_commits import commit_message
from qaloop.reports.summary import reported_night, summarise
from qaloop.tracker.map import Offer
from qaloop.tracker.tracker import Tracker
from tests.support.projects import STATIC, commit, git
from tests.support.tickets import RECEIPT, file_ticket

HOSTILE = '<img src=x onerror="window.hacked=1"> *a* `b` [c](http://d.test) @e #1 </script>\x1b[31m {{ 1 }}'
PATCH = "diff --git a/app.css b/app.css\n--- a/app.css\n+++ b/app.css\n@@ -1 +1 @@\n-top: 0\n+top: 4px ```\n"
BRANCH = "qaloop/2030-01-02"


def picture(colour="white", size=(640, 400)):
    png = BytesIO()
    Image.new("RGB", size, colour).save(png, "PNG")
    return png.getvalue()


class Morning:
    """A project whose tracker a test fills, night by night."""

    def __init__(self, folder):
        if not (folder / "qaloop.toml").exists():
            (folder / "qaloop.toml").write_text(STATIC)
        self.folder, self.project = folder, find_project(folder)
        self.tracker = Tracker(self.project)

    def begin(self, reached=True, walked=("/",), branch=BRANCH, plan=""):
        self.branch = branch
        base = git(self.folder, "rev-parse", "HEAD") if (self.folder / ".git").exists() else "c0ffee" * 6
        self.night = self.tracker.nights.begin(now() + timedelta(hours=1), base, branch, plan).id
        self._rounds = 0
        if reached:
            self.tell(events.AppReached(url="http://localhost/"))
        for url in walked if reached else ():
            self.reach(url, STANDARD)
        return self

    def reach(self, url, conditions, state=""):
        screen = ScreenIdentity(key=url + state, structure=url, url=url, title=f"Page {url}")
        self.tracker.map.note_reached(screen, Flow(steps=(Goto(url=url),)), self.night)
        self.tracker.map.note_walked(screen.key, conditions, self.night)
        self.tell(events.ScreenWalked(url=url, conditions=conditions, examined={}))

    def tell(self, event):
        self.tracker.nights.record(self.night, self._rounds or None, event)

    def round(self, kind, outcome, summary=""):
        self._rounds += 1
        self.tell(events.RoundStarted(number=self._rounds, kind=kind))
        self.tell(events.RoundEnded(outcome=outcome, summary=summary))

    def end(self, state="finished", reason="The deadline came."):
        self.tell(events.NightEnded(state=state, reason=reason))
        return self

    def file(self, title, **more):
        capture = Capture(screenshot=picture(), steps={1: picture("grey"), 2: picture()}, console=HOSTILE)
        return file_ticket(self.tracker, title, night=self.night, capture=capture, **more)

    def fix(self, ticket, files=None):
        """With `files`, it is a real commit on the night's branch."""
        made = self._commit(ticket, files) if files else "abc123" * 6
        where = {"commit": made, "branch": self.branch, "night": self.night}
        facts = AttemptFacts(
            ticket=ticket.id, outcome="committed", summary="Move it", receipt=RECEIPT, **where
        )
        self.tracker.attempts.record(facts, Work(PATCH, picture("red"), picture("green")))
        self.tracker.tickets.record_fix(ticket.id, PATCH, RECEIPT, **where)
        self.round("fix", "committed")
        return made

    def regress(self, ticket):
        """It passes, is closed, and fails again."""
        lifecycle = self.tracker.lifecycle
        lifecycle.passed_on_base(ticket.id, None)
        lifecycle.close(ticket.id, "Its flow passes.", None, None)
        lifecycle.regress(ticket.id, ticket.finding, Proof(3, 3), self.night)

    def _commit(self, ticket, files):
        exists = git(self.folder, "branch", "--list", self.branch)
        git(self.folder, "switch", "--quiet", *([] if exists else ["--create"]), self.branch)
        made = commit(self.folder, files, commit_message("Move it", ticket, RECEIPT))
        git(self.folder, "switch", "--quiet", "main")
        return made

    @property
    def summary(self):
        return summarise(self.project, self.tracker, reported_night(self.tracker))


def busy_morning(folder):
    """Two nights, and something of every kind."""
    morning = Morning(folder).begin(walked=("/", "/gone"))
    morning.file("An old fault", walker="spill", severity="minor", category="layout")
    morning.end().begin(walked=("/", "/notes/" + "long" * 40))
    morning.reach("/half", STANDARD[:2])
    morning.round("survey", "done", "Covered everything.")
    morning.fix(morning.file("Save is hidden behind the footer"))
    for name in ("Pin", "Share", "Print"):
        morning.file(f"{name} has no name", severity="minor", category="accessibility")
    steps = (Goto(url="/"), Click(target=Target(text=HOSTILE)), ExpectVisible(target=Target(text="Milk")))
    told = {
        "expected": HOSTILE,
        "actual": HOSTILE,
        "labels": ("bug", HOSTILE[:50]),
        "flow": Flow(steps=steps),
    }
    morning.file(HOSTILE, walker=None, severity="critical", **told)
    morning.file("The page feels crowded", walker=None, replays=0, flow=Flow(steps=steps[:1]))
    morning.tell(events.Notice(text=HOSTILE))
    morning.tell(events.FindingDropped(title="A flicker", reason="It did not happen again."))
    morning.tell(events.ModelReplied(text="", input_tokens=900, output_tokens=100, cost_usd=2.5))
    morning.round("explore", "stalled", HOSTILE)
    return morning.end()


def measured_morning(folder):
    """Two nights that measured code, of which the second tried a rule and could not click a button."""
    morning = Morning(folder)
    for reached in ("1", "123"):
        outline = Outline(file="app.py", positions=frozenset("1234"))
        morning.begin().tracker.code.add(
            morning.night, [FileReach(outline=outline, reached=frozenset(reached))]
        )
        morning.end()
    morning.tell(events.RuleTried(rule="The count is right", cases=12))
    move = Move(key="export", kind="operate", label="Export", screen="/", route=Flow(steps=()), rank=1)
    moves = morning.tracker.map.moves
    moves.offer([Offer(move, None)], morning.night)
    moves.finish(moves.take(morning.night, 1), "failed", "A banner covers it.")
    return morning
