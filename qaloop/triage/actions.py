"""What the page asks to have done to tickets, and what it is told of that."""

from threading import Lock
from typing import Literal, cast

from pydantic import Field

from qaloop.core.errors import UsageError
from qaloop.core.findings import Category, Severity
from qaloop.core.project import Project
from qaloop.core.record import Record
from qaloop.core.text import counted, one_line
from qaloop.core.tickets import State
from qaloop.gate.merging import update_branches
from qaloop.rules.kept import KeptRules
from qaloop.tracker.tracker import Tracker
from qaloop.tracker.triage import TriageResult

ANSWERS_KEPT = 100


class Asked(Record):
    action: Literal[
        "accept",
        "adopt",
        "dismiss",
        "close",
        "duplicate",
        "reopen",
        "reject",
        "comment",
        "severity",
        "category",
        "undo",
    ]
    tickets: tuple[int, ...] = ()
    text: str = ""
    """The reason, the comment, the severity, the category, or the original's number."""
    undoes: int | None = None
    """The action to take back; else the last one of all."""
    states: tuple[State, ...] = ()
    """If given, tickets in any other state are left as they are."""
    request: str = Field("", max_length=100)
    """By which the page can ask what came of it, if the answer is lost."""


class Done(Record):
    action: int | None = None
    tickets: list[int] = []
    said: str = ""
    news: list[str] = []
    """What else came of it, as for a branch."""


class Actions:
    """One at a time, and each request at most once."""

    def __init__(self, project: Project, tracker: Tracker) -> None:
        self._project, self._tracker = project, tracker
        self.lock = Lock()
        """Is held until the branches are in step with an action, so that its answer has the news of them."""
        self._answers: dict[str, Done | None] = {}

    def carry_out(self, asked: Asked) -> Done:
        with self.lock:
            if asked.request in self._answers:
                return self._answers[asked.request] or Done()
            numbers, left_out = self._fitting(asked)
            result = self._act(asked, numbers)
            done = Done(
                action=result.action,
                tickets=[ticket.id for ticket in result.tickets],
                said=_said(asked, result),
                news=[*left_out, *update_branches(self._project, self._tracker).news],
            )
            self._remember(asked.request, done)
            return done

    def outcome(self, request: str) -> Done | None:
        """None if it was not carried out. It then never will be, should it still be on its way."""
        with self.lock:
            self._remember(request, self._answers.get(request))
            return self._answers.get(request)

    def _remember(self, request: str, done: Done | None) -> None:
        if request:
            self._answers = dict([*self._answers.items(), (request, done)][-ANSWERS_KEPT:])

    def _fitting(self, asked: Asked) -> tuple[list[int], list[str]]:
        named = self._tracker.tickets.named(asked.tickets) if asked.states else []
        if not (unfit := {ticket.id for ticket in named if ticket.state not in asked.states}):
            return list(asked.tickets), []
        told = f"Left out {counted(len(unfit), 'ticket')}: it is only for {' or '.join(asked.states)} ones."
        return [number for number in asked.tickets if number not in unfit], [told]

    def _act(self, asked: Asked, numbers: list[int]) -> TriageResult:
        text, triage = asked.text, self._tracker.triage
        match asked.action:
            case "adopt":
                rules = KeptRules(self._project, self._tracker)
                rules.adopt([rules.meant_by(f"#{number}") for number in dict.fromkeys(numbers)])
                return TriageResult(None, tuple(map(self._tracker.tickets.get, numbers)))
            case "accept":
                return triage.accept(numbers)
            case "duplicate":
                if not (original := text.strip().removeprefix("#")[:30]).isdecimal():
                    raise UsageError("Give the number of the ticket that it repeats.")
                return triage.mark_duplicate(numbers, int(original))
            case "severity":
                return triage.set_severity(numbers, cast(Severity, text))
            case "category":
                return triage.set_category(numbers, cast(Category, text))
            case "undo":
                return triage.undo(action=asked.undoes)
            case "comment":
                return triage.comment(numbers, text)
        with_a_reason = {
            "dismiss": triage.dismiss,
            "close": triage.close,
            "reopen": triage.reopen,
            "reject": triage.reject_fix,
        }
        return with_a_reason[asked.action](numbers, text)


def _said(asked: Asked, result: TriageResult) -> str:
    """One ticket's history speaks for all only where they all say the same."""
    texts = {ticket.history[-1].text for ticket in result.tickets}
    if len(texts) <= 1:
        return one_line("".join(texts))
    if asked.action in ("severity", "category"):
        return f"{asked.action.capitalize()} set to {asked.text}."
    return {"undo": "Undone.", "reject": "Fixes rejected."}.get(asked.action, "Done.")
