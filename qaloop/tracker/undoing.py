"""Taking back what a person did, or a model's word that a ticket is a duplicate."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, and_, func, or_, select, update

from qaloop.core.errors import UsageError
from qaloop.core.text import one_line
from qaloop.tracker.editing import Edit
from qaloop.tracker.loading import LARGEST_ID
from qaloop.tracker.schema import history, tickets

_BY_A_PERSON = and_(history.c.actor == "person", history.c.kind != "undone", ~history.c.is_undone)
_UNDOABLE = or_(_BY_A_PERSON, and_(history.c.kind == "duplicate", ~history.c.is_undone))


def changed_by(edit: Edit, action: int) -> list[int]:
    numbers = select(history.c.ticket).where(history.c.action == action).order_by(history.c.id)
    return list(dict.fromkeys(edit.connection.scalars(numbers)))


def undo(edit: Edit, numbers: Sequence[int], action: int | None) -> None:
    newest_first = select(history).where(_UNDOABLE).order_by(history.c.id.desc())
    if numbers and action is None:
        for number in dict.fromkeys(numbers):
            if not (
                change := edit.connection.execute(newest_first.where(history.c.ticket == number)).first()
            ):
                raise UsageError(f"There is nothing to undo on ticket {number}. Nothing was changed.")
            _take_back(edit, change)
        return
    if action is None:
        action = edit.connection.scalar(select(func.max(history.c.action)).where(_BY_A_PERSON)) or 0
    its_own = newest_first.where(history.c.action == action)
    if not (0 < action <= LARGEST_ID and (changes := edit.connection.execute(its_own).all())):
        raise UsageError("There is nothing to undo.")
    for change in reversed(changes):
        _take_back(edit, change)


def _take_back(edit: Edit, change: Row[Any]) -> None:
    row = edit.connection.execute(select(tickets).where(tickets.c.id == change.ticket)).mappings().one()
    # Counters move on by themselves. Anything else that has moved was a decision, which must not be lost.
    moved = {name for name, value in change.after.items() if row[name] != value}
    if moved - {"passes", "failed_fixes"} or _would_make_a_ring(edit, change):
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


def _would_make_a_ring(edit: Edit, change: Row[Any]) -> bool:
    original = change.before.get("duplicate_of")
    while original and original != change.ticket:
        original = edit.get(original).duplicate_of
    return bool(original)
