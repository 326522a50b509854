"""Adding a ticket, or another sighting of one."""

from collections.abc import Iterable

from sqlalchemy import func, insert, select
from sqlalchemy.dialects import sqlite

from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.record import now
from qaloop.core.tickets import Proof
from qaloop.tracker.editing import Edit
from qaloop.tracker.files import write_files
from qaloop.tracker.schema import fingerprints, occurrences, tickets


def number_of(edit: Edit, fingerprint: Fingerprint) -> int | None:
    found = select(fingerprints.c.ticket).where(fingerprints.c.digest == fingerprint.digest)
    number: int | None = edit.connection.scalar(found)
    return number


def add_ticket(edit: Edit, finding: Finding, proof: Proof) -> int:
    row = insert(tickets).values(
        finding=finding.model_dump_json(),
        state="open",
        severity=finding.severity,
        labels=list(finding.labels),
        flags=[] if proof.is_on_base else ["branch-only"],
        accepted=edit.actor == "person",
        reason="",
        confidence=proof.confidence,
        replays=proof.replays,
        failures=proof.failures,
        passes=0,
        commit=proof.commit,
        night=edit.night,
        filed=now(),
        is_dated=False,
        probes={},
        failed_commit=proof.commit,
        failed_fixes=0,
    )
    number = edit.connection.execute(row).lastrowid
    add_fingerprint(edit, number, finding.fingerprint)
    _add_occurrence(edit, number, finding)
    proved = f": it failed in {proof.failures} of {proof.replays} replays" if proof.replays else ""
    edit.change(number, "filed", f"Filed{proved}.")
    edit.index(number)
    write_files(edit.get(number), proof.capture)
    return number


def add_fingerprint(edit: Edit, number: int, fingerprint: Fingerprint) -> None:
    row = {"digest": fingerprint.digest, "ticket": number, "fingerprint": fingerprint.model_dump_json()}
    edit.connection.execute(sqlite.insert(fingerprints).values(row).on_conflict_do_nothing())


def add_sighting(edit: Edit, number: int, seen: Finding) -> None:
    """The ticket gains the page, widths and themes at which its fault was seen again."""
    known = edit.get(number).finding
    # A fix is checked by replaying the flow at each condition, and another page may differ at them.
    is_same_way = seen.flow.steps == known.flow.steps
    wider = {
        "widths": joined_ranges((*known.widths, *seen.widths)),
        "themes": tuple(dict.fromkeys((*known.themes, *seen.themes))),
        "conditions": tuple(dict.fromkeys((*known.conditions, *(seen.conditions if is_same_way else ())))),
    }
    _add_occurrence(edit, number, seen)
    edit.revise(number, known.model_copy(update=wider))


def joined_ranges(ranges: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    joined: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if joined and low <= joined[-1][1] + 1:
            joined[-1] = (joined[-1][0], max(high, joined[-1][1]))
        else:
            joined.append((low, high))
    return tuple(joined)


def _add_occurrence(edit: Edit, number: int, seen: Finding) -> None:
    row = sqlite.insert(occurrences).values(ticket=number, url=seen.url, copies=seen.copies, seen=now())
    most = {"copies": func.max(occurrences.c.copies, seen.copies)}
    edit.connection.execute(row.on_conflict_do_update(["ticket", "url"], set_=most))
