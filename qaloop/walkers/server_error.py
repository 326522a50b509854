"""The server logs no exception while it answers."""

from qaloop.core.signals import Raised, Signal
from qaloop.core.steps import ExpectWalker
from qaloop.core.text import one_line
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker

NAME = "server-error"


async def walk(screen: Screen) -> Walk:
    signals, asked = screen.driver.signals, screen.only_fault
    if not screen.read_server_log:
        return Walk(0)
    logged = await screen.read_server_log()
    if not screen.is_for_a_flow and any(each.kind == "server-crash" for each in signals):
        return Walk(1)  # Its last words are the crash walker's.
    faults: dict[str, Fault] = {}
    is_excused = asked not in {each.raised.key for each in signals if each.raised}
    doubt = (
        f"The server still logs {asked}." if is_excused and any(each.key == asked for each in logged) else ""
    )
    for signal in signals:
        # One that came with a 5xx is told by the failed-request walker.
        if (raised := signal.raised) and (screen.is_for_a_flow or not signal.status):
            faults.setdefault(raised.key, _fault(signal, raised, asked))
            if asked and asked.startswith(f"{raised.type} in {raised.place}: "):
                doubt = f"The server still logs {raised.key}."
    return Walk(1 + len(signals), tuple(faults.values()), doubt=doubt)


def _fault(signal: Signal, raised: Raised, asked: str | None) -> Fault:
    return Fault(
        kind=raised.key if asked == raised.key else raised.name,
        template=raised.place,
        title=f"The server logs an exception: {one_line(str(raised), 80)}",
        expected="The server handles the request without an exception.",
        actual=f"It logs:\n{signal.text}",
        severity="major",
        expectation=ExpectWalker(walker=NAME, fault=raised.key),
        raised=raised,
    )


walker = Walker(
    NAME, walk, varies_with_size=False, needs=("process", "requests"), accepts_refusal=True, category="error"
)
