"""Runs the walkers on the screens that an explorer reached, at no cost in tokens.

They resize the window and their findings are replayed, so they wait until the model is done.
"""

from datetime import datetime

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.flow import Flow
from qaloop.core.record import now
from qaloop.core.sequences import seeds_from
from qaloop.engine.navigator import leads_to
from qaloop.engine.walker_runner import WalkerRunner, reach
from qaloop.proof.filing import Filer
from qaloop.screens.view import read_view
from qaloop.tools.explorer.explorer_session import ExplorerSession, Stop
from qaloop.walkers.registry import all_walkers


async def walk_new_screens(session: ExplorerSession, deadline: datetime | None = None) -> int:
    """Returns how many were left for want of time."""
    tracker, night = session.tracker, session.night
    stops = sorted(session.stops.values(), key=lambda stop: (not stop.has_errors, len(stop.route.steps)))
    await Filer(session.stage, tracker, night).file(session.findings)
    tracker.corpus.seed(seeds_from(_journeys([stop.route for stop in stops])))
    left = 0
    for stop in stops:
        if night and tracker.map.is_walked(stop.screen, night) and not stop.has_errors:
            continue
        if deadline and now() >= deadline:
            left += 1
        else:
            await _walk(session, stop)
    for screen in {stop.screen for stop in stops}:
        tracker.map.note_explored(screen)
    return left


def _journeys(routes: list[Flow]) -> list[Flow]:
    """The routes that are not the start of a longer one."""
    return [
        route for route in routes if not any(leads_to(route, other) for other in routes if other != route)
    ]


async def _walk(session: ExplorerSession, stop: Stop) -> None:
    stage, map_, night = session.stage, session.tracker.map, session.night
    if not await reach(stage, stop.route):
        return
    runner = WalkerRunner(stage, stop.route)
    try:
        screen = (await read_view(stage.driver, map_.moves.places())).identity()
        if night:
            map_.note_reached(screen, stop.route, night)
        findings = await runner.sweep(all_walkers(stage.project))
    except (ActionError, WriteBlocked):
        return
    runner.announce()
    if night:
        map_.note_walked(screen.key, runner.conditions, night)
    await Filer(stage, session.tracker, night).file(findings)
