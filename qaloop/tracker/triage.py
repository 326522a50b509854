"""A person's actions on tickets, and undoing them. An action changes all its tickets, or none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import uuid4

from sqlalchemy import Row, and_, or_, select, update

from qaloop.core.errors import UsageError
from qaloop.core.findings import CATEGORIES, SEVERITIES, Category, Finding, Fingerprint, Severity
from qaloop.core.flow import Flow
from qaloop.core.steps import Goto
from qaloop.core.text import one_line, printable
from qaloop.core.tickets import Proof, State, Ticket
from qaloop.tracker.schema import history, tickets
from qaloop.tracker.store import LARGEST_ID, NO_FIX, Edit, TicketStore, add_ticket

LONGEST_TEXT = 20_000
LONGEST_TITLE = 200

_BY_A_PERSON = and_(history.c.actor == "person", history.c.kind != "undone", ~history.c.is_undone)
_LAST_ACTION = select(history.c.action).where(_BY_A_PERSON).order_by(history.c.action.desc()).limit(1)
_UNDOABLE = or_(_BY_A_PERSON, and_(history.c.kind == "duplicate", ~history.c.is_undone))


@dataclass(frozen=True)
class TriageResult:
    action: int | None
    """The id to pass to `undo`. None if nothing had to change."""
    tickets: tuple[Ticket, ...]
    """The tickets that changed, as they are now."""


@dataclass
class _Action:
    edit: Edit
    named: list[Ticket]
    done: TriageResult = field(init=False)


class Triage:
    def __init__(self, store: TicketStore) -> None:
        self._store = store

    def accept(self, numbers: Sequence[int]) -> TriageResult:
        """Confirms each as a bug that nights may fix, even after fixes that failed."""
        with self._action(numbers, "be accepted", "open", "fixed") as action:
            for ticket in action.named:
                if not ticket.accepted or ticket.failed_fixes:
                    action.edit.change(ticket.id, "accepted", "Accepted.", accepted=True, failed_fixes=0)
        return action.done

    def dismiss(self, numbers: Sequence[int], reason: str = "") -> TriageResult:
        reason = _checked(reason, "reason")
        with self._action(numbers) as action:
            for ticket in action.named:
                if ticket.state != "dismissed" or reason not in ("", ticket.reason):
                    columns = {"state": "dismissed", "reason": reason, "duplicate_of": None}
                    action.edit.change(ticket.id, "dismissed", _because("Dismissed", reason), **columns)
        return action.done

    def close(self, numbers: Sequence[int], reason: str = "") -> TriageResult:
        text = _because("Closed", _checked(reason, "reason"))
        with self._action(numbers) as action:
            for ticket in action.named:
                if ticket.state != "closed":
                    action.edit.change(ticket.id, "closed", text, state="closed", duplicate_of=None)
        return action.done

    def mark_duplicate(self, numbers: Sequence[int], of: int) -> TriageResult:
        """The original may be among them, and then stays as it is."""
        with self._action(numbers) as action:
            original = action.edit.get(of)
            while original.duplicate_of:
                original = action.edit.get(original.duplicate_of)
            if set(numbers) == {original.id}:
                raise UsageError(f"That would make ticket {original.id} a duplicate of itself.")
            for ticket in action.named:
                if original.id not in (ticket.id, ticket.duplicate_of):
                    columns = {"state": "duplicate", "duplicate_of": original.id}
                    action.edit.change(ticket.id, "duplicate", f"Same as #{original.id}.", **columns)
        return action.done

    def reopen(self, numbers: Sequence[int], reason: str = "") -> TriageResult:
        text = _because("Reopened", _checked(reason, "reason"))
        columns = {"state": "open", "reason": "", "duplicate_of": None, "passes": 0, "failed_fixes": 0}
        with self._action(numbers) as action:
            for ticket in action.named:
                if ticket.state != "open":
                    action.edit.change(ticket.id, "reopened", text, **columns, **NO_FIX)
        return action.done

    def reject_fix(self, numbers: Sequence[int], reason: str = "") -> TriageResult:
        """Reopens each ticket. Its next fix is told the reason."""
        reason = _checked(reason, "reason")
        with self._action(numbers, "have its fix rejected", "fixed") as action:
            for ticket in action.named:
                text = _because(f"Fix {(ticket.fix_commit or '')[:10]} rejected", reason)
                action.edit.change(ticket.id, "fix-rejected", text, state="open", reason=reason, **NO_FIX)
        return action.done

    def comment(self, numbers: Sequence[int], text: str) -> TriageResult:
        if not (text := _checked(text, "comment")):
            raise UsageError("The comment is empty.")
        with self._action(numbers) as action:
            for ticket in action.named:
                action.edit.change(ticket.id, "commented", text)
        return action.done

    def set_severity(self, numbers: Sequence[int], severity: Severity) -> TriageResult:
        return self._rate(numbers, "severity", severity, SEVERITIES)

    def set_category(self, numbers: Sequence[int], category: Category) -> TriageResult:
        return self._rate(numbers, "category", category, CATEGORIES)

    def _rate(
        self,
        numbers: Sequence[int],
        what: Literal["severity", "category"],
        value: str,
        choices: Sequence[str],
    ) -> TriageResult:
        if value not in choices:
            raise UsageError(f'"{value}" is not a {what}. Choose from {", ".join(choices)}.')
        with self._action(numbers) as action:
            for ticket in action.named:
                if (was := getattr(ticket, what)) != value:
                    text = f"{what.capitalize()} changed from {was} to {value}."
                    action.edit.change(ticket.id, what, text, **{what: value})
        return action.done

    def label(
        self, numbers: Sequence[int], add: Sequence[str] = (), remove: Sequence[str] = ()
    ) -> TriageResult:
        with self._action(numbers) as action:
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
        category: Category = "behaviour",
        url: str | None = None,
        labels: Sequence[str] = (),
        flow: Flow | None = None,
    ) -> TriageResult:
        """Files a ticket by hand. It is an opinion until a recheck sees its flow fail."""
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
            category=category,
            url=url,
            widths=((flow.condition.width, flow.condition.width),),
            themes=(flow.theme,),
            conditions=(flow.condition,),
            labels=_labels(*labels) or ("bug",),
            flow=flow,
            fingerprint=Fingerprint(kind="person", template=uuid4().hex, observed=""),
        )
        with self._action(()) as action:
            add_ticket(action.edit, finding, Proof())
        return action.done

    def undo(self, numbers: Sequence[int] = (), action: int | None = None) -> TriageResult:
        """Undoes `action`; or else the last action on each of these tickets; or else the last of all."""
        with self._action(numbers) as undone:
            _undo(undone.edit, numbers, action)
        return TriageResult(None, undone.done.tickets)

    def last_action(self) -> int | None:
        """The one that `undo` would take back."""
        with self._store.database.reading() as connection:
            action: int | None = connection.scalar(_LAST_ACTION)
        return action

    @contextmanager
    def _action(self, numbers: Sequence[int], can: str = "", *states: State) -> Iterator[_Action]:
        with self._store.editing("person") as edit:
            action = _Action(edit, edit.get_all(numbers))
            for ticket in action.named:
                if states and ticket.state not in states:
                    raise UsageError(
                        f"Ticket {ticket.id} is {ticket.state}; only one that is {' or '.join(states)} "
                        f"can {can}. Nothing was changed."
                    )
            yield action
            changed = edit.get_all(_changed_by(edit, edit.action))
            for ticket in changed:
                edit.index(ticket)
            action.done = TriageResult(edit.action if changed else None, tuple(changed))


def _checked(text: str, what: str, limit: int = LONGEST_TEXT) -> str:
    if len(text) > limit:
        raise UsageError(f"The {what} has {len(text):,} characters; the limit is {limit:,}.")
    return printable(text).strip()


def _labels(*given: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (one_line(_checked(label, "label", 60)) for label in given))))


def _because(what: str, reason: str) -> str:
    return f"{what}: {reason}" if reason else f"{what}."


def _changed_by(edit: Edit, action: int) -> list[int]:
    numbers = select(history.c.ticket).where(history.c.action == action).order_by(history.c.id)
    return list(dict.fromkeys(edit.connection.scalars(numbers)))


def _undo(edit: Edit, numbers: Sequence[int], action: int | None) -> None:
    newest_first = select(history).where(_UNDOABLE).order_by(history.c.id.desc())
    if numbers and action is None:
        for number in dict.fromkeys(numbers):
            if not (
                change := edit.connection.execute(newest_first.where(history.c.ticket == number)).first()
            ):
                raise UsageError(f"There is nothing to undo on ticket {number}. Nothing was changed.")
            _undo_change(edit, change)
        return
    if action is None:
        action = edit.connection.scalar(_LAST_ACTION) or 0
    of_action = newest_first.where(history.c.action == action)
    if not (0 < action <= LARGEST_ID and (changes := edit.connection.execute(of_action).all())):
        raise UsageError("There is nothing to undo.")
    for change in reversed(changes):
        _undo_change(edit, change)


def _undo_change(edit: Edit, change: Row[Any]) -> None:
    row = edit.connection.execute(select(tickets).where(tickets.c.id == change.ticket)).mappings().one()
    # Counters move on by themselves. Anything else that has moved was a decision, which must not be lost.
    moved = {name for name, value in change.after.items() if row[name] != value}
    if moved - {"passes", "failed_fixes"} or _would_make_a_cycle(edit, change):
        raise UsageError(
            f'"{one_line(change.text, 60)}" cannot be undone, since ticket {change.ticket} has changed '
            f"since. `qaloop ticket {change.ticket}` shows its history."
        )
    # Ids are never used twice, so a ticket that was filed by mistake stays, as a dismissed one.
    withdrawn = {"state": "dismissed", "reason": "Withdrawn.", "duplicate_of": None}
    restored = withdrawn if change.kind == "filed" else change.before
    text = "a comment." if change.kind == "commented" else change.text
    edit.connection.execute(update(history).where(history.c.id == change.id).values(is_undone=True))
    edit.change(change.ticket, "undone", f"Undone: {text}", **restored)


def _would_make_a_cycle(edit: Edit, change: Row[Any]) -> bool:
    original = change.before.get("duplicate_of")
    while original and original != change.ticket:
        original = edit.get(original).duplicate_of
    return bool(original)
