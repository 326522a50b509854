"""A night, a ticket or a comparison as Markdown. Text from an app, a model or a person stays text."""

import re
from collections.abc import Iterable, Iterator

from qaloop.core.config import AppConfig
from qaloop.core.diffs import Comparison, SavedEntry
from qaloop.core.durations import format_duration
from qaloop.core.text import counted, one_line, printable
from qaloop.core.tickets import Ticket
from qaloop.gate.merging import Offer
from qaloop.reports.backlog import TicketAttempt
from qaloop.reports.code_reach import CodeReach
from qaloop.reports.coverage import Coverage
from qaloop.reports.diff_text import remarks, where
from qaloop.reports.steps import instructions
from qaloop.reports.summary import MOST_CHANGES, NIGHTS_SHOWN, Summary

LONGEST_TEXT = 2000
MOST_MISSED = 15
_MARKUP = re.compile(
    r"[\\`*_\[\]<>|~$]|&(?=#?\w+;)|:(?=\w+:|//)|(?<=www)\.|^[-+=#]|(?<= )#(?=#*$)|(?<=\d)[.)](?= )", re.I
)
_MENTION = re.compile(r"@(?=\w)|(#|\bGH-)(?=\d)", re.I)
"""GitHub reads these as a mention or a reference even after a backslash, so a word joiner breaks them."""
_COLOUR = re.compile(r"(?<![\w#&])(#(?:[\da-f]{8}|[\da-f]{6}|(?=\d*[a-f])[\da-f]{3}))\b", re.I)
"""As code it can be read and copied, and refers to no issue."""


def as_text(text: object) -> str:
    parts = _COLOUR.split(one_line(str(text), LONGEST_TEXT))
    return "".join(
        f"`{part}`" if at % 2 else _MENTION.sub("\\g<0>\u2060", _MARKUP.sub(r"\\\g<0>", part))
        for at, part in enumerate(parts)
    )


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text).rstrip()}\n{fence}"


def ticket_markdown(ticket: Ticket, app: AppConfig) -> str:
    """The ticket's facts and steps, without its title."""
    finding, told = ticket.finding, instructions(ticket.finding, app)
    facts = {
        "Severity": ", ".join((ticket.severity, ticket.confidence, *ticket.flags)),
        "Category": ticket.category,
        "Expected": told.should,
        "Actual": told.does,
        "Pages": ", ".join(ticket.urls),
        "When": finding.when,
        "Proof": ticket.replays and f"failed in {ticket.failures} of {counted(ticket.replays, 'replay')}",
        "First bad commit": ticket.first_bad_commit,
    }
    return _paragraphs(
        "\n".join(f"- **{name}:** {as_text(fact)}" for name, fact in facts.items() if fact),
        f"{as_text(told.start)}:",
        "\n".join(f"{number}. {as_text(step)}" for number, step in enumerate(told.steps, 1)),
    )


def night_markdown(summary: Summary) -> str:
    backlog, app = summary.backlog, summary.app
    waiting = (f"{_title(work.ticket)}: {as_text(work.ticket.waits_because)}" for work in backlog.decisions)
    causes = (
        _paragraphs(f"### {cause.name}", *(_ticket_section(each, app, "####") for each in cause.tickets))
        for cause in backlog.polish
    )
    rules = (as_text(f"{each.result.capitalize()}: {each.rule}. {each.detail}") for each in summary.rules)
    return (
        _paragraphs(
            f"# qaloop: {as_text(summary.name)}",
            as_text(summary.sentence),
            fenced(summary.night.reason) if summary.night and summary.tone == "bad" else "",
            _listed(map(as_text, (*summary.since, *summary.notices))),
            _section("What matters most", *(_ticket_section(each, app) for each in backlog.serious)),
            _section("What changed since yesterday", *_changes(summary)),
            _section("Needs a decision", _listed(waiting)),
            _section(
                "Fixes, ready to merge", *map(_offer, summary.merging.offers), *map(_fix, backlog.fixes)
            ),
            _section("Accessibility and polish", *causes),
            _section("Merged, and not yet rechecked", _listed(map(_title, backlog.merged))),
            _section("Closed", _listed(map(_title, backlog.closed))),
            _section("Opinions", *(_ticket_section(each, app) for each in backlog.opinions)),
            _section("Rules", _listed(rules)),
            _section("The night itself", _listed(_statistics(summary))) if summary.night else "",
            _section("Code reached, night by night", _listed(_reach(summary.code))),
            _section("Code that was never reached", _listed(map(as_text, _missed(summary.code)))),
            _section("Links, controls and forms that were never reached", *_unreached(summary.coverage)),
            _section("Dropped", _listed(as_text(f"{each.title}. {each.reason}") for each in summary.dropped)),
            _section("Not checked", _listed(map(as_text, summary.not_checked))),
        )
        + "\n"
    )


def diff_markdown(comparison: Comparison) -> str:
    headings = {"bug": "New bugs", "change": "Changes", "fixed": "Fixed"}
    doubts = (as_text(f"{title}. {why}") for title, why in comparison.doubts.items())
    return (
        _paragraphs(
            f"# qaloop diff: {as_text(comparison.sentence)}",
            as_text(f"From {comparison.base} to {comparison.head}. {comparison.effort}"),
            *(
                _section(heading, *(_entry_section(each) for each in comparison.entries if each.kind == kind))
                for kind, heading in headings.items()
            ),
            _section("Not judged", _listed(doubts)),
            _section("What was missed", _listed(map(as_text, remarks(comparison)))),
        )
        + "\n"
    )


def failed_diff_markdown(why: str) -> str:
    return _paragraphs("# qaloop diff: Nothing was compared.", fenced(why)) + "\n"


def _entry_section(entry: SavedEntry) -> str:
    facts = [("On", where(entry)), ("Before", entry.before), ("After", entry.after)]
    return _paragraphs(
        f"### {as_text(entry.title)}",
        _listed(
            f"**{name}:** {as_text(fact)}"
            for name, fact in (*facts, *(("Also", each) for each in entry.also))
        ),
        "\n".join(f"{number}. {as_text(step)}" for number, step in enumerate(entry.steps, 1)),
    )


def _changes(summary: Summary) -> Iterator[str]:
    if summary.compared:
        comparison = summary.compared.comparison
        yield as_text(f"{comparison.sentence} Since {comparison.base}.")
        yield _listed(as_text(f"{each.kind}: {each.title}") for each in comparison.entries[:MOST_CHANGES])


def _statistics(summary: Summary) -> list[str]:
    timeline, coverage = summary.timeline, summary.coverage
    spent = (f"{format_duration(timeline.total(kind))} {kind}" for kind in ("worked", "stalled", "waiting"))
    return [
        f"Time: {', '.join(spent)}",
        as_text(f"Cost: {summary.cost.sentence(summary.proved)}"),
        f"Screens: {coverage.sentence}",
        summary.depth,
        coverage.data_sentence,
        *(
            as_text(f"Not understood: {each.label}. {each.trouble}")
            for each in coverage.subjects
            if each.trouble
        ),
        f"Code: {summary.code.sentence}",
        *map(as_text, summary.code.not_measured),
    ]


def _reach(code: CodeReach) -> list[str]:
    nights = list(code.by_night.values())[-NIGHTS_SHOWN:]
    return [f"Night {each.night}: {each.percent}%, or {each.reached:,} of {each.pieces:,}" for each in nights]


def _unreached(coverage: Coverage) -> Iterator[str]:
    for reason, places in coverage.unreached.items():
        lines = [as_text(f"{each.label} on {each.url}. {each.cause}") for each in places[:MOST_MISSED]]
        more = [f"And {len(places) - MOST_MISSED} more"] if len(places) > MOST_MISSED else []
        yield _paragraphs(reason, _listed((*lines, *more)))


def _missed(code: CodeReach) -> Iterator[str]:
    kinds = {
        "routes": [f"Route {route.pattern}, in {file}" for file, route in code.routes],
        "files": [f"All of {each.file}" for each in code.files],
        "files with such functions": [
            f"In {each.file}: {one_line(', '.join(function.name for function in each.functions), 300)}"
            for each in code.with_functions
        ],
    }
    for kind, lines in kinds.items():
        yield from lines[:MOST_MISSED]
        if len(lines) > MOST_MISSED:
            yield f"More {kind}: {len(lines) - MOST_MISSED}"


def _offer(offer: Offer) -> str:
    return _paragraphs(as_text(offer.warning), fenced(offer.command, "sh") if offer.command else "")


def _fix(work: TicketAttempt) -> str:
    attempt = work.attempt
    checks = attempt.receipt.checks if attempt and attempt.receipt else ()
    return _paragraphs(
        f"### {_title(work.ticket)}",
        _listed(as_text(f"{check.name}. {check.observed}") for check in checks),
        fenced(attempt.patch, "diff") if attempt and attempt.patch_file else "",
    )


def _ticket_section(ticket: Ticket, app: AppConfig, level: str = "###") -> str:
    replay = fenced(f"qaloop replay {ticket.id}", "sh") if ticket.replays else ""
    return _paragraphs(f"{level} {_title(ticket)}", ticket_markdown(ticket, app), replay)


def _title(ticket: Ticket) -> str:
    return f"Ticket {ticket.id}: {as_text(ticket.title)}"


def _section(heading: str, *parts: str) -> str:
    return _paragraphs(f"## {heading}", *parts) if any(parts) else ""


def _listed(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
