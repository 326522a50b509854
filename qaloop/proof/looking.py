"""What the walkers see on a screen, as findings whose flows lead back to it."""

from collections.abc import Sequence

from qaloop.core.errors import ActionError
from qaloop.core.events import Notice
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.map import ScreenIdentity
from qaloop.core.steps import Action
from qaloop.engine.sighted import each_once
from qaloop.engine.stage import Stage
from qaloop.engine.variants import look_at_variant, variants_of
from qaloop.engine.walker_runner import WalkerRunner
from qaloop.screens.view import read_view
from qaloop.tracker.tracker import Tracker
from qaloop.walkers.registry import acting_walkers, all_walkers


async def look(stage: Stage, route: Sequence[Action], acting: bool = False) -> list[Finding]:
    """`route` is what led from a clean start to the screen that the stage shows.

    The screen is left as it is, unless `acting` lets the walkers use the app and start it afresh.
    """
    flow = _flow_of(stage, route)
    runner = WalkerRunner(stage, flow)
    findings = await runner.sweep(all_walkers(stage.project))
    if acting:
        findings += await runner.act(acting_walkers(stage.project))
    runner.announce()
    for variant in variants_of(stage.project, runner.unseen_theme) if acting else ():
        try:
            findings += (await look_at_variant(stage, flow, variant))[0]
        except ActionError as error:
            stage.emit(Notice(text=f"A screen could not be reached in the variant {variant.name}: {error}"))
    return each_once(findings)


async def recognise(stage: Stage, tracker: Tracker) -> ScreenIdentity:
    return (await read_view(stage.driver, tracker.map.moves.places())).identity()


async def look_if_new(
    stage: Stage, tracker: Tracker, night: int, route: Sequence[Action]
) -> list[Finding] | None:
    """Puts the screen on the map, and leaves it as it is. None if it has been walked tonight."""
    screen, flow = await recognise(stage, tracker), _flow_of(stage, route)
    tracker.map.note_reached(screen, flow, night)
    if tracker.map.is_walked(screen.key, night):
        return None
    runner = WalkerRunner(stage, flow)
    findings = await runner.sweep(all_walkers(stage.project))
    runner.announce()
    tracker.map.note_walked(screen.key, runner.conditions, night)
    return findings


def _flow_of(stage: Stage, route: Sequence[Action]) -> Flow:
    return Flow(steps=tuple(route)).at(stage.started_at)
