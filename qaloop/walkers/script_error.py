"""No script throws an error, or rejects a promise, that nothing catches."""

import re

from qaloop.core.text import one_line
from qaloop.core.urls import without_ids
from qaloop.walkers.blocked import doubt_about_error
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker

HARMLESS = re.compile(r"ResizeObserver loop|^AbortError|^Script error\.?$")
"""The browser's notice of a skipped frame, work that the page called off, and an error with no content."""


async def walk(screen: Screen) -> Walk:
    signals = list(screen.driver.signals)
    faults: dict[str, Fault] = {}
    doubt = ""
    for signal in dict.fromkeys(signals):
        if signal.kind != "script-error" or HARMLESS.search(signal.text):
            continue
        fault = _fault(signal.text)
        if not (why := await doubt_about_error(screen.driver, signal)):
            faults.setdefault(fault.kind, fault)
        elif screen.only_fault in (None, fault.kind):
            doubt = f"{fault.title}. {why}"
    examined = 1 + len(signals)  # The page itself counts, even when it is silent.
    return Walk(examined, tuple(faults.values()), doubt=doubt)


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


walker = Walker("script-error", walk, varies_with_size=False, needs=("errors",), category="error")
