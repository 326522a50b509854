"""Asks the app's server for addresses from within the page, and leaves no signal of that."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.walkers.page_script import Script
from qaloop.walkers.protocol import Screen

PAGE = Script((Path(__file__).with_suffix(".js"),))
ANSWER_SECONDS = 10


async def statuses_of(screen: Screen, addresses: Sequence[str], at_once: int = 1) -> dict[str, int | None]:
    """None where the page may not ask. An address is left out if the server has gone down."""
    signals = screen.driver.signals
    earlier = len(signals)
    statuses = await PAGE.one(screen.driver, "statusesOf", addresses, at_once, ANSWER_SECONDS * 1000)
    if screen.read_server_log:
        await screen.read_server_log()
    del signals[earlier:]
    return statuses or {}
