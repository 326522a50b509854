"""Trackers and tickets made without a browser."""

from qaloop.core.conditions import DESKTOP
from qaloop.core.config import AppConfig, Config
from qaloop.core.evidence import Capture
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.flow import Flow
from qaloop.core.project import Project
from qaloop.core.receipt import Check, Receipt
from qaloop.core.steps import ExpectWalker, Goto
from qaloop.core.targets import Target
from qaloop.core.tickets import Proof
from qaloop.tracker.tracker import Tracker

RECEIPT = Receipt(checks=(Check(name="The gate exits 0", passed=True, observed="It exited 0."),))


def tracker_in(folder):
    return Tracker(Project(root=folder, given=folder, config=Config(app=AppConfig(url="http://localhost/"))))


def finding(title="Save has no name", **more):
    """Findings with the same title are the same fault."""
    target = Target(role="button", name="Save")
    steps = (Goto(url=more.get("url", "/")), ExpectWalker(walker="unnamed-control", target=target))
    fields = {
        "walker": "unnamed-control",
        "expected": "It works.",
        "actual": "It is broken.",
        "severity": "major",
        "url": "/",
        "targets": (target,),
        "widths": ((320, 1920),),
        "themes": ("light", "dark"),
        "conditions": (DESKTOP,),
        "flow": Flow(name=title, steps=steps),
        "fingerprint": Fingerprint(kind="unnamed-control", template=title, observed="no name"),
    }
    return Finding(title=title, **fields | more)


def file_ticket(
    tracker, title="Save has no name", *, replays=3, failures=3, night=None, capture=None, **more
):
    proof = Proof(replays, min(failures, replays), capture=capture or Capture())
    return tracker.tickets.file(finding(title, **more), proof, night)[0]
