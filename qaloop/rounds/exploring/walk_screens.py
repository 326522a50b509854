"""Runs the walkers on the screens that an explorer reached, at no cost in tokens.

They resize the window and their findings are replayed, so they wait until the model is done.
"""

from datetime import datetime

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.record import now
from qaloop.core.steps import Action
from qaloop.proof.filing import Filer
from qaloop.proof.looking import look, look_if_new
from qaloop.tools.explorer.explorer_session import ExplorerSession, Stop


async def walk_new_screens(session: ExplorerSession, deadline: datetime | None = None) -> int:
    """Returns how many were left for want of time."""
    tracker, night = session.tracker, session.night
    stops = sorted(session.stops.values(), key=lambda stop: (not stop.has_errors, len(stop.route.steps)))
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


async def _walk(session: ExplorerSession, stop: Stop) -> None:
    stage, route = session.stage, [step for step in stop.route.steps if isinstance(step, Action)]
    if (await stage.replay(stop.route)).result != "passed":
        return
    try:
        findings = await look_if_new(stage, session.tracker, session.night, route) if session.night else None
        findings = await look(stage, route) if findings is None else findings
    except (ActionError, WriteBlocked):
        return
    await Filer(stage, session.tracker, session.night).file(findings)
