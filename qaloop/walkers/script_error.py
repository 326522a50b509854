"""No script throws an error, or rejects a promise, that nothing catches."""

import re
from collections.abc import Sequence

from qaloop.core.signals import Signal
from qaloop.core.text import one_line
from qaloop.core.urls import without_ids
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker

HARMLESS = re.compile(r"ResizeObserver loop|^AbortError|^Script error\.?$")
"""The browser's notice of a skipped frame, work that the page called off, and an error with no content."""
MISSING_LIBRARY = re.compile(
    r"not defined|undefined|not a (function|constructor)|load|import|require|missing|available|fail", re.I
)
OWN_MISTAKE = re.compile(r"^(ReferenceError|RangeError)|of null")
"""What a request that got no answer does not explain."""
AWAITED = ("fetch", "xhr", "eventsource")


async def walk(screen: Screen) -> Walk:
    signals = screen.driver.signals
    blocked: list[Signal] = []
    faults: dict[str, Fault] = {}
    for signal in signals:
        if signal.kind in ("blocked-origin", "blocked-write"):
            blocked.append(signal)
        elif signal.kind == "script-error" and _is_the_apps_fault(signal.text, blocked):
            fault = _fault(signal.text)
            faults.setdefault(fault.kind, fault)
    return Walk(1 + len(signals), tuple(faults.values()))  # The page itself counts, even when it is silent.


def _is_the_apps_fault(error: str, blocked: Sequence[Signal]) -> bool:
    resources = {signal.resource for signal in blocked}
    lacks_library = "script" in resources and MISSING_LIBRARY.search(error)
    lacks_answer = resources.intersection(AWAITED) and not OWN_MISTAKE.search(error)
    return not (HARMLESS.search(error) or lacks_library or lacks_answer)


def _fault(error: str) -> Fault:
    error = "A promise is rejected with no reason" if error.strip() in ("", "undefined", "null") else error
    return Fault(
        kind=one_line(without_ids(error), 120),
        template="script",
        title=f"The page hits a script error: {one_line(error, 80)}",
        expected="The page's scripts run without an uncaught error.",
        actual=error,
        severity="major",
    )


walker = Walker("script-error", walk, varies_with_size=False, needs=("errors",))
