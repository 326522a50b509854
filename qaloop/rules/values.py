"""The values that a rule is tried with, and simpler ones for a case that broke."""

import json
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import Any

from qaloop.engine.given import Given, given_of
from qaloop.rules.rule import Rule


def draw_values(rule: Rule, seed: int) -> Iterator[dict[str, Any]]:
    """Without end: each variable's edges while the others are plain, and then all at random."""
    given = given_of(rule.flow)
    plain = {name: each.plain for name, each in given.items()}
    for turn in range(max((len(each.edges) for each in given.values()), default=0)):
        yield from (plain | {name: each.edges[turn]} for name, each in given.items() if each.edges[turn:])
    random = Random(f"{seed} {rule.name}")
    streams = {name: _at_random(each, Random(random.random())) for name, each in given.items()}
    for _ in count():
        yield {name: next(stream) for name, stream in streams.items()}


def simpler(given: Given, value: Any) -> list[Any]:
    """Those that fit its schema, the simplest first."""
    candidates = given.fitting([*given.edges, given.plain, *_reduced(value)])
    return sorted((each for each in candidates if _size(each) < _size(value)), key=_size)


def _at_random(given: Given, random: Random) -> Iterator[Any]:
    """Edges come again, since the app is in another state by then."""
    while True:
        batch = [*given.draw(random.getrandbits(32)), *given.edges, given.plain]
        yield from random.sample(batch, len(batch))


def _size(value: Any) -> tuple[float, ...]:
    """Shorter as it is written, and then nearer to zero or made of plainer characters."""
    if type(value) in (int, float):
        return len(f"{abs(value):f}".rstrip("0")), abs(value), value < 0
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return (0 if value is False else len(text)), sum(each != "a" for each in text)


def _reduced(value: Any) -> Iterator[Any]:
    if type(value) in (int, float):
        yield from (abs(value), *(round(value, places) for places in range(3)))
        yield from (int(value) - int(value / 2**power) for power in range(int(abs(value)).bit_length()))
    elif isinstance(value, dict):
        for key, each in value.items():
            yield {other: kept for other, kept in value.items() if other != key}
            yield from (value | {key: less} for less in _reduced(each))
    elif isinstance(value, str | list):
        size = len(value)
        while size:
            cuts = range(0, len(value), size)
            yield from (value[:at] + value[at + size :] for at in cuts)  # type: ignore[operator]
            size //= 2
        for at, each in enumerate(value):
            if isinstance(value, str):
                yield f"{value[:at]}a{value[at + 1 :]}"
            else:
                yield from ([*value[:at], less, *value[at + 1 :]] for less in _reduced(each))
