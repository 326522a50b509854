"""A night as JSON. Each ticket has the keys of `qaloop tickets --json`."""

import json
from dataclasses import asdict
from typing import Any, get_args

from qaloop.core.nights import SpanKind
from qaloop.reports.backlog import TicketAttempt
from qaloop.reports.code_reach import CodeReach
from qaloop.reports.summary import Summary


def night_json(summary: Summary) -> str:
    backlog, coverage = summary.backlog, summary.coverage
    compared = summary.compared
    lists = ("new", "regressed", "older", "closed", "opinions", "found", "merged")
    document = {
        "version": 1,
        "summary": summary.sentence,
        "reached_app": summary.was_reached,
        "night": summary.night.model_dump(mode="json") if summary.night else None,
        "notices": summary.notices,
        "decisions": [
            work.ticket.public() | {"why": work.ticket.waits_because} for work in backlog.decisions
        ],
        "fixes": [_fix(work) for work in backlog.fixes],
        "merge": [asdict(offer) for offer in summary.merging.offers],
        **{name: [ticket.public() for ticket in getattr(backlog, name)] for name in lists},
        "seconds": {kind: summary.timeline.total(kind).total_seconds() for kind in get_args(SpanKind)},
        "cost": asdict(summary.cost),
        "dropped": [{"title": each.title, "reason": each.reason} for each in summary.dropped],
        "unjudged": [{"title": each.title, "reason": each.reason} for each in summary.unjudged],
        "not_checked": [each.model_dump(include={"url", "walker", "reason"}) for each in summary.not_checked],
        "conditions": [condition.model_dump(mode="json") for condition in coverage.conditions],
        "screens": [asdict(row) for row in coverage.rows],
        "unreached": [place.model_dump() for places in coverage.unreached.values() for place in places],
        "data_checks": [subject.model_dump() for subject in coverage.subjects],
        "sequence_moves": summary.moves,
        "rules": [
            {"result": each.result} | each.model_dump(include={"rule", "cases", "discarded", "ticket"})
            for each in summary.rules
        ],
        "diff": [each.public() | {"ticket": each.ticket} for each in compared.comparison.entries]
        if compared
        else None,
        "code": _code(summary.code),
    }
    return json.dumps(document, indent=2) + "\n"


def _code(code: CodeReach) -> dict[str, Any]:
    return {
        "pieces": code.tonight.pieces if code.tonight else None,
        "reached": code.tonight.reached if code.tonight else None,
        "nights": [each.model_dump() for each in code.by_night.values()],
        "not_measured": code.not_measured,
        "missed": [
            {
                "file": each.file,
                "pieces": each.pieces,
                "reached": each.reached,
                "functions": [function.model_dump(include={"name", "line"}) for function in each.functions],
                "routes": [route.model_dump(include={"pattern", "line"}) for route in each.routes],
            }
            for each in code.missed
        ],
    }


def _fix(work: TicketAttempt) -> dict[str, Any]:
    attempt = work.attempt
    checks = attempt.receipt.checks if attempt and attempt.receipt else ()
    return work.ticket.public() | {
        "receipt": [check.model_dump() for check in checks],
        "patch": attempt.patch if attempt else "",
    }
