"""A ticket's evidence, from the trace of a replay that failed."""

from qaloop.core.evidence import Capture
from qaloop.engine.trace import Trace

CONSOLE = ("script-error", "console-error", "dialog", "app-crash", "server-crash", "no-answer")
NETWORK = ("failed-request", "write", "blocked-write", "blocked-origin", "unsettled")
EXCERPT_LINES = 20


def capture_of(trace: Trace) -> Capture:
    shots = {step.number: step.png for step in trace.steps if step.png}
    console, network = _excerpt(trace, CONSOLE), _excerpt(trace, NETWORK)
    return Capture(shots.get(len(trace.flow.steps)), shots, trace.video, console, network)


def _excerpt(trace: Trace, kinds: tuple[str, ...]) -> str:
    lines = list(dict.fromkeys(f"{each.kind}: {each.text}" for each in trace.signals if each.kind in kinds))
    return "\n".join(lines[-EXCERPT_LINES:])
