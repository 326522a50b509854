"""The app's process, or its server, does not die while it is used."""

import re

from qaloop.core.signals import Signal
from qaloop.core.text import one_line
from qaloop.core.urls import without_ids
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker

NAME = "crash"
SAID_OF_ANY_CRASH = re.compile(
    r"\W*$|(Segmentation fault|Aborted|Illegal instruction|Bus error|Trace/breakpoint trap)\b"
    r"|note: run with `RUST_BACKTRACE"
)
VARYING = re.compile(r"0x[0-9a-f]+|(?<![\w.])/\S*/|'[^']*'|\"[^\"]*\"", re.I)
"""Addresses, the sandbox's folders, and values such as the one that was typed."""
LAST_LINES = 3
ASKS_TO_STOP = re.compile(
    r'shut\W?down|power\W?off|reboot|"quit"|"(stop|quit|restart) (the )?(server|app|service)"', re.I
)
"""Of a step, such as: Click button "Stop server"."""


async def walk(screen: Screen) -> Walk:
    signals = screen.driver.signals
    faults = [_app_fault(each) for each in signals if each.kind == "app-crash"]
    if not ASKS_TO_STOP.search(step := str(screen.last_action)):
        faults += [_server_fault(each, step) for each in signals if each.kind == "server-crash"]
    return Walk(1, tuple({(fault.kind, fault.template): fault for fault in faults}.values()))


def _app_fault(crash: Signal) -> Fault:
    """Crashes are told apart by their last words, and silent ones by the step that caused them."""
    how, *output = crash.text.splitlines()
    said = [line.strip() for line in output if not SAID_OF_ANY_CRASH.match(line)][-LAST_LINES:]
    return Fault(
        kind=how,
        template=without_ids(VARYING.sub("", "\n".join(said)) or crash.resource),
        title=f"The app crashes: {one_line(said[-1] if said else crash.resource or how, 80)}",
        expected="The app keeps running.",
        actual=_with_output(crash),
        severity="critical",
    )


def _server_fault(crash: Signal, step: str) -> Fault:
    """A server's last words are often just a log line, so the step tells crashes apart."""
    return Fault(
        kind="server-crash",
        template=without_ids(step),
        title=f"The server crashes after: {one_line(step, 80)}",
        expected="The server keeps running.",
        actual=_with_output(crash),
        severity="critical",
    )


def _with_output(crash: Signal) -> str:
    how, _, output = crash.text.partition("\n")
    return f"{how} Its last output:\n{output}" if output else f"{how} It printed nothing."


walker = Walker(
    NAME,
    walk,
    varies_with_size=False,
    needs=("process",),
    follows_steps=True,
    accepts_refusal=True,
    category="error",
)
