"""What the page asks to have done to tickets."""

from typing import Literal, cast

from qaloop.core.errors import UsageError
from qaloop.core.findings import Severity
from qaloop.core.record import Record
from qaloop.rules.kept import KeptRules
from qaloop.tracker.tracker import Tracker
from qaloop.tracker.triage import TriageResult


class Asked(Record):
    action: Literal[
        "accept", "adopt", "dismiss", "close", "duplicate", "reopen", "reject", "comment", "severity", "undo"
    ]
    tickets: tuple[int, ...] = ()
    text: str = ""
    """The reason, the comment, the severity, or the original's number."""
    undoes: int | None = None
    """The action to take back; else the last one of all."""


def carry_out(asked: Asked, tracker: Tracker, rules: KeptRules) -> TriageResult:
    numbers, text, triage = asked.tickets, asked.text, tracker.triage
    match asked.action:
        case "adopt":
            rules.adopt([rules.meant_by(f"#{number}") for number in dict.fromkeys(numbers)])
            return TriageResult(None, tuple(map(tracker.tickets.get, numbers)))
        case "accept":
            return triage.accept(numbers)
        case "duplicate":
            if not (original := text.strip().removeprefix("#")[:30]).isdecimal():
                raise UsageError("Give the number of the ticket that it repeats.")
            return triage.mark_duplicate(numbers, int(original))
        case "severity":
            return triage.set_severity(numbers, cast(Severity, text))
        case "undo":
            return triage.undo(action=asked.undoes)
    with_text = {
        "dismiss": triage.dismiss,
        "close": triage.close,
        "reopen": triage.reopen,
        "reject": triage.reject_fix,
    }
    return (
        with_text[asked.action](numbers, text) if asked.action in with_text else triage.comment(numbers, text)
    )
