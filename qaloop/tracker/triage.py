"""What a person does to tickets. An action changes all the tickets that it names, or none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from uuid import uuid4

from qaloop.core.errors import UsageError
from qaloop.core.findings import SEVERITIES, Finding, Fingerprint, Severity
from qaloop.core.flow import Flow
from qaloop.core.steps import Goto
from qaloop.core.text import one_line, printable
from qaloop.core.tickets import Proof, State, Ticket
from qaloop.tracker import adding, undoing
from qaloop.tracker.editing import NO_FIX, Edit, Store

LONGEST_TEXT = 20_000
LONGEST_TITLE = 200


@dataclass(frozen=True)
class Done:
    action: int | None
    """What `undo` takes. None if nothing had to change."""
    tickets: tuple[Ticket, ...]
    """Those that changed, as they are now."""


@dataclass
class _Action:
    edit: Edit
    named: list[Ticket]
    done: Done = field(init=False)


class Triage:
    def __init__(self, store: Store) -> None:
        self._store = store

    def accept(self, numbers: Sequence[int]) -> Done:
        """Says that it is a bug, and that nights may fix it, even after fixes that failed."""
        with self._acting(numbers, "be accepted", "open", "fixed") as action:
            for ticket in action.named:
                if not ticket.accepted or ticket.failed_fixes:
                    action.edit.change(ticket.id, "accepted", "Accepted.", accepted=True, failed_fixes=0)
        return action.done

    def dismiss(self, numbers: Sequence[int], reason: str = "") -> Done:
        reason = _checked(reason, "reason")
        with self._acting(numbers) as action:
            for ticket in action.named:
                if ticket.state != "dismissed" or reason not in ("", ticket.reason):
                    columns = {"state": "dismissed", "reason": reason, "duplicate_of": None}
                    action.edit.change(ticket.id, "dismissed", _because("Dismissed", reason), **columns)
        return action.done

    def close(self, numbers: Sequence[int], reason: str = "") -> Done:
        text = _because("Closed", _checked(reason, "reason"))
        with self._acting(numbers) as action:
            for ticket in action.named:
                if ticket.state != "closed":
                    action.edit.change(ticket.id, "closed", text, state="closed", duplicate_of=None)
        return action.done

    def mark_duplicate(self, numbers: Sequence[int], of: int) -> Done:
        with self._acting(numbers) as action:
            original = action.edit.get(of)
            while original.duplicate_of and original.id not in numbers:
                original = action.edit.get(original.duplicate_of)
            if original.id in numbers:
                raise UsageError(f"That would make ticket {original.id} a duplicate of itself.")
            for ticket in action.named:
                if ticket.duplicate_of != original.id:
                    columns = {"state": "duplicate", "duplicate_of": original.id}
                    action.edit.change(ticket.id, "duplicate", f"Same as #{original.id}.", **columns)
        return action.done

    def reopen(self, numbers: Sequence[int], reason: str = "") -> Done:
        text = _because("Reopened", _checked(reason, "reason"))
        columns = {"state": "open", "reason": "", "duplicate_of": None, "passes": 0, "failed_fixes": 0}
        with self._acting(numbers) as action:
            for ticket in action.named:
                if ticket.state != "open":
                    action.edit.change(ticket.id, "reopened", text, **columns, **NO_FIX)
        return action.done

    def reject_fix(self, numbers: Sequence[int], reason: str = "") -> Done:
        """The ticket is open again, and its next fix is told the reason."""
        reason = _checked(reason, "reason")
        with self._acting(numbers, "have its fix rejected", "fixed") as action:
            for ticket in action.named:
                text = _because(f"Fix {(ticket.fix_commit or '')[:10]} rejected", reason)
                action.edit.change(ticket.id, "fix-rejected", text, state="open", reason=reason, **NO_FIX)
        return action.done

    def comment(self, numbers: Sequence[int], text: str) -> Done:
        if not (text := _checked(text, "comment")):
            raise UsageError("The comment is empty.")
        with self._acting(numbers) as action:
            for ticket in action.named:
                action.edit.change(ticket.id, "commented", text)
        return action.done

    def set_severity(self, numbers: Sequence[int], severity: Severity) -> Done:
        if severity not in SEVERITIES:
            raise UsageError(f'"{severity}" is not a severity. Choose from {", ".join(SEVERITIES)}.')
        with self._acting(numbers) as action:
            for ticket in action.named:
                if ticket.severity != severity:
                    text = f"Severity changed from {ticket.severity} to {severity}."
                    action.edit.change(ticket.id, "severity", text, severity=severity)
        return action.done

    def label(self, numbers: Sequence[int], add: Sequence[str] = (), remove: Sequence[str] = ()) -> Done:
        with self._acting(numbers) as action:
            for ticket in action.named:
                labels = tuple(label for label in _labels(*ticket.labels, *add) if label not in remove)
                if labels != ticket.labels:
                    text = f"Labels are now: {', '.join(labels) or 'none'}."
                    action.edit.change(ticket.id, "labelled", text, labels=list(labels))
        return action.done

    def file(
        self,
        title: str,
        *,
        expected: str = "",
        actual: str = "",
        severity: Severity = "major",
        url: str | None = None,
        labels: Sequence[str] = (),
        flow: Flow | None = None,
    ) -> Done:
        """A person's own ticket. It is an opinion until a recheck sees its flow fail."""
        if not (title := one_line(_checked(title, "title", LONGEST_TITLE))):
            raise UsageError("A ticket needs a title.")
        opened = [step.url for step in (flow.steps if flow else ()) if isinstance(step, Goto)]
        url = _checked(url or next(reversed(opened), "/"), "address")
        flow = flow or Flow(name=title, steps=(Goto(url=url),))
        finding = Finding(
            walker=None,
            title=title,
            expected=_checked(expected, "expected behaviour"),
            actual=_checked(actual, "actual behaviour"),
            severity=severity,
            url=url,
            widths=((flow.condition.width, flow.condition.width),),
            themes=(flow.theme,),
            conditions=(flow.condition,),
            labels=_labels(*labels) or ("bug",),
            flow=flow,
            fingerprint=Fingerprint(kind="person", template=uuid4().hex, observed=""),
        )
        with self._acting(()) as action:
            adding.add_ticket(action.edit, finding, Proof())
        return action.done

    def undo(self, numbers: Sequence[int] = (), action: int | None = None) -> Done:
        """Takes back that action; or else the last one on each of these tickets; or else the last of all."""
        with self._acting(numbers) as undone:
            undoing.undo(undone.edit, numbers, action)
        return Done(None, undone.done.tickets)

    @contextmanager
    def _acting(self, numbers: Sequence[int], can: str = "", *states: State) -> Iterator[_Action]:
        with self._store.editing("person") as edit:
            action = _Action(edit, [edit.get(number) for number in dict.fromkeys(numbers)])
            for ticket in action.named:
                if states and ticket.state not in states:
                    raise UsageError(
                        f"Ticket {ticket.id} is {ticket.state}; only one that is {' or '.join(states)} "
                        f"can {can}. Nothing was changed."
                    )
            yield action
            changed = undoing.changed_by(edit, edit.action)
            for number in changed:
                edit.index(number)
            action.done = Done(edit.action if changed else None, tuple(map(edit.get, changed)))


def _checked(text: str, what: str, limit: int = LONGEST_TEXT) -> str:
    if len(text) > limit:
        raise UsageError(f"The {what} has {len(text):,} characters; the limit is {limit:,}.")
    return printable(text).strip()


def _labels(*given: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (one_line(_checked(label, "label", 60)) for label in given))))


def _because(what: str, reason: str) -> str:
    return f"{what}: {reason}" if reason else f"{what}."
