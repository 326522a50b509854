"""Finds the few steps of a sequence that matter, by playing fewer."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress

from qaloop.core.findings import Finding
from qaloop.core.sequences import SequenceStep, Steps
from qaloop.core.steps import Click, DoubleClick
from qaloop.proof.delta_debugging import shrink
from qaloop.survey.sequences.player import Player, SequenceOver

VAIN_MOVES = 250
"""It gives up after this many moves without a success, or after eight whole plays if that is more."""


async def shortened(
    player: Player, steps: Steps, has_got_there: Callable[[], Awaitable[bool]], may_go_on: Callable[[], bool]
) -> Steps | None:
    """The steps as they were last played with success; None if no try got there, not even the whole.

    `has_got_there` is asked after each try, which begins with a clean start.
    """
    best: Steps | None = None
    last_success = player.moves

    def is_worth_it() -> bool:
        return may_go_on() and player.moves - last_success < max(VAIN_MOVES, 8 * len(best or steps))

    async def is_enough(fewer: Steps) -> bool:
        nonlocal best, last_success
        await player.start()
        with suppress(SequenceOver):
            await player.play(fewer)
            await player.look()
        if await has_got_there():
            best, last_success = player.steps, player.moves
            return True
        return False

    async def gets_there(places: tuple[int, ...]) -> bool:
        return await is_enough(tuple(steps[place] for place in places))

    every = tuple(range(len(steps)))
    for places in (*_first_guesses(every), every):
        if (places is every or may_go_on()) and await gets_there(places):
            break
    else:
        return None
    for needless in _likely_needless(steps, places[:-1]):
        fewer = tuple(place for place in places if place not in needless)
        if fewer != places and is_worth_it() and await gets_there(fewer):
            places = fewer
    await shrink(places, every[-1:], gets_there, is_worth_it)
    for place in range(len(best or ())):
        if best and place < len(best) and isinstance(best[place].action, DoubleClick) and is_worth_it():
            await is_enough((*best[:place], _with_one_click(best[place]), *best[place + 1 :]))
    return best


async def shortened_finding(
    player: Player, steps: Steps, finding: Finding, may_go_on: Callable[[], bool]
) -> Finding | None:
    """The finding as the fewest of those steps show it. None if it is not seen again."""
    shortest = finding

    async def is_seen() -> bool:
        nonlocal shortest
        if again := player.sightings.get(finding.fingerprint):
            shortest = again.finding
        return bool(again)

    player.hunted = finding.fingerprint
    try:
        return None if await shortened(player, steps, is_seen, may_go_on) is None else shortest
    finally:
        player.hunted, player.needs_start = None, True


def _first_guesses(every: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """What matters is mostly near the end, and else at the start, where the scene was set."""
    length = 1
    while length < len(every):
        yield every[-length:]
        if 1 < length < len(every) / 3:
            yield (*every[:length], *every[-(length // 3) :])
        length *= 3


def _with_one_click(step: SequenceStep) -> SequenceStep:
    return step.model_copy(update={"action": Click.model_validate(step.action.model_dump(exclude={"do"}))})


def _likely_needless(steps: Steps, places: tuple[int, ...]) -> list[set[int]]:
    """Those that changed nothing; then each gesture that was made again and again, all at once."""
    alike: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
    for place in places:
        alike[steps[place].action.do, steps[place].template].add(place)
    repeated = sorted((each for each in alike.values() if len(each) > 2), key=len, reverse=True)
    return [{place for place in places if not steps[place].had_effect}, *repeated]
