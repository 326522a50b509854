"""One ticket, for the terminal."""

from collections.abc import Sequence

from qaloop.core.attempts import Attempt
from qaloop.core.config import AppConfig
from qaloop.core.text import counted, one_line
from qaloop.core.tickets import Ticket
from qaloop.gate.merging import Offer
from qaloop.reports.steps import instructions, what_happens

PAGES_SHOWN = 8
HANG = "\n" + " " * 12


def ticket_text(ticket: Ticket, app: AppConfig, attempts: Sequence[Attempt], offer: Offer | None) -> str:
    parts = (
        _heading(ticket),
        _facts(ticket),
        _steps(ticket, app),
        _evidence(ticket),
        _fix(ticket, attempts, offer),
        _history(ticket),
    )
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _heading(ticket: Ticket) -> list[str]:
    state = f"duplicate of #{ticket.duplicate_of}" if ticket.duplicate_of else ticket.state
    rate = f" (failed in {ticket.failures} of {ticket.replays} replays)" if ticket.replays else ""
    marks = [state, ticket.severity, ticket.category, ticket.confidence + rate]
    marks += [*["accepted"] * ticket.accepted, *ticket.flags]
    return [f"#{ticket.id} {one_line(ticket.title)}", ", ".join(marks), *filter(None, [ticket.waits_because])]


def _facts(ticket: Ticket) -> list[str]:
    pages = ", ".join(ticket.urls[:PAGES_SHOWN])
    if more := len(ticket.urls[PAGES_SHOWN:]):
        pages += f" and {more} more"
    if ticket.occurrences > len(ticket.urls):
        pages += f" ({counted(ticket.occurrences, 'occurrence')})"
    return _fields(
        Expected=ticket.finding.expected,
        Actual=what_happens(ticket.finding),
        Backed_by=ticket.finding.backing,
        When=ticket.finding.when,
        Pages=pages,
        Labels=", ".join(ticket.labels),
        Seen_at=ticket.commit,
        Since=ticket.first_bad_commit,
    )


def _steps(ticket: Ticket, app: AppConfig) -> list[str]:
    told = instructions(ticket.finding, app)
    return [f"{told.start}:", *(f"  {number}. {step}" for number, step in enumerate(told.steps, 1))]


def _evidence(ticket: Ticket) -> list[str]:
    evidence = ticket.evidence
    return _fields(
        Console=evidence.console,
        Network=evidence.network,
        Screenshot=evidence.screenshot,
        Video=evidence.video,
        Flow=ticket.flow_file,
        Replay=ticket.finding.expectation and f"qaloop replay {ticket.id}",
    )


def _fix(ticket: Ticket, attempts: Sequence[Attempt], offer: Offer | None) -> list[str]:
    if not attempts:
        return []
    last = attempts[-1]
    checks = last.receipt.checks if last.receipt else ()
    return _fields(
        Last_fix=f"{last.outcome}: {last.reason or last.summary}",
        Commit=ticket.fix_commit and f"{ticket.fix_commit} on {ticket.fix_branch}",
        Merge=offer and "\n".join(filter(None, (offer.warning, offer.command))),
        Receipt="\n".join(f"{'✓' if each.passed else '✗'} {each.name}. {each.observed}" for each in checks),
        Patch=last.patch_file,
        Before=last.before,
        After=last.after,
    )


def _history(ticket: Ticket) -> list[str]:
    lines = ["History:"]
    for change in ticket.history:
        text = f'"{change.text}"' if change.kind == "commented" else change.text
        when = change.at.astimezone().strftime("%Y-%m-%d %H:%M")
        line = f"  {when}  {change.actor:6}  {text}{' (undone)' if change.is_undone else ''}"
        lines.append(line.replace("\n", "\n" + " " * 28))
    return lines


def _fields(**values: object) -> list[str]:
    named = ((name.replace("_", " ") + ":", value) for name, value in values.items() if value)
    return [f"{name:12}{HANG.join(str(value).splitlines())}" for name, value in named]
