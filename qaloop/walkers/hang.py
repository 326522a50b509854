"""Every action gets an answer: the server sends its page, and the page does not freeze."""

from qaloop.core.text import one_line
from qaloop.core.urls import without_ids
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker


async def walk(screen: Screen) -> Walk:
    silences = [signal for signal in screen.driver.signals if signal.kind == "no-answer"]
    faults = (
        Fault(
            kind="no-answer",
            template=without_ids(str(screen.last_action)),
            title=f"The app hangs after: {one_line(str(screen.last_action), 80)}",
            expected="The app answers.",
            actual=signal.text,
            severity="critical",
        )
        for signal in silences[:1]
    )
    waiting = [signal.text for signal in screen.driver.signals if signal.kind == "unsettled"]
    return Walk(1, tuple(faults), doubt=f"It is still waiting: {waiting[-1]}" if waiting else "")


walker = Walker(
    "hang",
    walk,
    varies_with_size=False,
    needs=("requests",),
    follows_steps=True,
    accepts_refusal=True,
    category="error",
)
