"""A ticket's evidence, from the replay that has just shown its failure."""

from collections.abc import Sequence
from contextlib import suppress

from qaloop.core.errors import ActionError
from qaloop.core.evidence import Capture
from qaloop.core.flow import Flow
from qaloop.core.signals import Signal
from qaloop.drivers.protocol import Driver
from qaloop.engine.recording import Recording

CONSOLE = ("script-error", "console-error", "dialog", "app-crash")
NETWORK = ("failed-request", "write", "blocked-write", "blocked-origin", "unsettled")
EXCERPT_LINES = 20


async def gather(
    driver: Driver, failed: Sequence[Flow], recording: Recording, signals: Sequence[Signal]
) -> dict[Flow, Capture]:
    """Call it after every check, since marking a culprit scrolls to it."""
    if not failed:
        return {}
    shots = {shot.ended.number: shot.png for shot in recording.shots if shot.png}
    signals = [*signals, *driver.signals]
    video, console, network = recording.video(), _excerpt(signals, CONSOLE), _excerpt(signals, NETWORK)
    captures = {}
    for flow in failed:
        steps, last = dict(shots), len(flow.steps)
        if last not in steps:
            target = getattr(flow.steps[-1], "target", None)
            with suppress(ActionError):
                steps[last] = await driver.screenshot([target] if target else [])
        captures[flow] = Capture(steps.get(last), steps, video, console, network)
    return captures


def _excerpt(signals: Sequence[Signal], kinds: tuple[str, ...]) -> str:
    lines = list(dict.fromkeys(f"{each.kind}: {each.text}" for each in signals if each.kind in kinds))
    return "\n".join(lines[-EXCERPT_LINES:])
