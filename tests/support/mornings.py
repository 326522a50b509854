"""Stored nights, made with no app, for the pages and exports that tell of them."""

from datetime import timedelta
from io import BytesIO

from PIL import Image

from qaloop.core import events
from qaloop.core.attempts import AttemptFacts, Work
from qaloop.core.conditions import STANDARD
from qaloop.core.evidence import Capture
from qaloop.core.flow import Flow
from qaloop.core.map import ScreenIdentity
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.core.steps import Click, ExpectVisible, Goto
from qaloop.core.targets import Target
from qaloop.reports.summary import summarise
from qaloop.tracker.tracker import Tracker
from tests.support.projects import STATIC
from tests.support.tickets import RECEIPT, file_ticket

HOSTILE = '<img src=x onerror="window.hacked=1"> *a* `b` [c](http://d.test) @e #1 </script>\x1b[31m {{ 1 }}'
PATCH = "diff --git a/app.css b/app.css\n--- a/app.css\n+++ b/app.css\n@@ -1 +1 @@\n-top: 0\n+top: 4px ```\n"
BRANCH = "qaloop/2030-01-02"


def picture(colour="white"):
    png = BytesIO()
    Image.new("RGB", (640, 400), colour).save(png, "PNG")
    return png.getvalue()


class Morning:
    """A project whose tracker a test fills, night by night."""

    def __init__(self, folder):
        if not (folder / "qaloop.toml").exists():
            (folder / "qaloop.toml").write_text(STATIC)
        self.folder, self.project = folder, find_project(folder)
        self.tracker = Tracker(self.project)

    def begin(self, reached=True, walked=("/",)):
        self.night = self.tracker.nights.begin(now() + timedelta(hours=1), "c0ffee" * 6, BRANCH).id
        self._rounds = 0
        if reached:
            self.tell(events.AppReached(url="http://localhost/"))
        for url in walked if reached else ():
            self.reach(url, STANDARD)
        return self

    def reach(self, url, conditions):
        screen = ScreenIdentity(key=url, structure=url, url=url, title=f"Page {url}")
        self.tracker.map.note_reached(screen, Flow(steps=(Goto(url=url),)), self.night)
        self.tracker.map.note_walked(url, conditions, self.night)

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

    def fix(self, ticket):
        where = {"commit": "abc123" * 6, "branch": BRANCH, "night": self.night}
        facts = AttemptFacts(
            ticket=ticket.id, outcome="committed", summary="Move it", receipt=RECEIPT, **where
        )
        self.tracker.attempts.record(facts, Work(PATCH, picture("red"), picture("green")))
        self.tracker.tickets.record_fix(ticket.id, PATCH, RECEIPT, **where)
        self.round("fix", "committed")

    @property
    def summary(self):
        return summarise(self.project, self.tracker, self.tracker.nights.latest())


def busy_morning(folder):
    """Two nights, and something of every kind."""
    morning = Morning(folder).begin(walked=("/", "/gone"))
    morning.file("An old fault", severity="minor")
    morning.end().begin(walked=("/", "/notes/" + "long" * 40))
    morning.reach("/half", STANDARD[:2])
    morning.round("survey", "done", "Covered everything.")
    morning.fix(morning.file("Save is hidden behind the footer"))
    for name in ("Pin", "Share", "Print"):
        morning.file(f"{name} has no name", severity="minor")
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
