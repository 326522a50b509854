"""Where a night's time went, worked out from its events."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from qaloop.core.events import Event, NightResumed, RoundEnded, RoundStarted, Slept, Waiting
from qaloop.core.nights import Span, SpanKind, Timeline

TELLING = (RoundStarted, RoundEnded, Waiting, Slept, NightResumed)
PRECEDENCE: tuple[SpanKind, ...] = ("slept", "interrupted", "worked", "stalled", "waiting")
"""Where several are true of one moment, the first names it."""


def timeline_of(started: datetime, ended: datetime, log: Iterable[tuple[int | None, Event]]) -> Timeline:
    claims = [Span(kind="waiting", started=started, ended=ended), *_claims(log, ended)]
    claims.sort(key=lambda claim: claim.started, reverse=True)
    edges = {min(max(edge, started), ended) for claim in claims for edge in (claim.started, claim.ended)}
    spans: list[Span] = []
    current: list[Span] = []
    for begin, end in pairwise(sorted(edges)):
        while claims and claims[-1].started <= begin:
            current.append(claims.pop())
        current = [claim for claim in current if claim.ended > begin]
        best = min(current, key=lambda claim: (PRECEDENCE.index(claim.kind), not claim.note))
        if spans and (spans[-1].kind, spans[-1].note) == (best.kind, best.note):
            begin = spans.pop().started
        spans.append(Span(kind=best.kind, started=begin, ended=end, note=best.note))
    return Timeline(spans=tuple(spans))


def _claims(log: Iterable[tuple[int | None, Event]], ended: datetime) -> Iterator[Span]:
    running: dict[int | None, datetime] = {}
    for number, event in log:
        match event:
            case RoundStarted():
                running[number] = event.at
            case RoundEnded() if number in running:
                fell_silent = event.at - timedelta(seconds=event.silent_seconds)
                yield Span(kind="worked", started=running.pop(number), ended=fell_silent)
                yield Span(kind="stalled", started=fell_silent, ended=event.at, note=f"Round {number}")
            case Waiting():
                yield Span(kind="waiting", started=event.at, ended=event.until, note=event.reason)
            case Slept():
                yield Span(kind="slept", started=event.at - timedelta(seconds=event.seconds), ended=event.at)
            case NightResumed():
                yield Span(kind="interrupted", started=event.last_seen, ended=event.at)
    yield from (Span(kind="worked", started=began, ended=ended) for began in running.values())
