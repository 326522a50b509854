"""The server answers what the page asks for."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from qaloop.core.errors import ActionError
from qaloop.core.signals import Signal
from qaloop.core.steps import ExpectWalker
from qaloop.core.urls import relative_to, without_ids
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker
from qaloop.walkers.statuses import statuses_of

NAME = "failed-request"
CAUSED = " from "
FILE_NOUNS = {
    "image": "image",
    "stylesheet": "style sheet",
    "script": "script",
    "font": "font",
    "media": "media file",
}
BROWSERS_OWN = re.compile(r"favicon|apple-touch-icon|^/\.well-known/|\.map$")
"""The browser asks for these by itself, and no user sees them missing."""
NOT_FOUND = (404, 410)
UNKNOWN = "GET of an unknown address"
NO_PAGE = "/qaloop-no-such-page/"
BROKEN_ANSWER = re.compile(r"ERR_(EMPTY_RESPONSE|TOO_MANY_REDIRECTS|CONTENT_|INCOMPLETE_|INVALID_HTTP)")
"""Other network errors mean that the app or the machine is down, which is trouble with the night."""


async def walk(screen: Screen) -> Walk:
    if screen.read_server_log:
        await screen.read_server_log()
    signals, asked = screen.driver.signals, screen.only_fault
    faults: dict[str, Fault] = {}
    doubt = ""
    for signal in filter(_is_a_fault, dict.fromkeys(signals)):
        plain = _fault(signal)
        causes = [_with_traceback(plain, cause) for cause in causes_of(signal, signals)]
        traced = {f"{plain.kind}{CAUSED}{each.raised.key}": each for each in causes if each.raised}
        if not asked or request_in(asked) != plain.kind:
            for kind, fault in traced.items():
                faults.setdefault(kind, replace(fault, expectation=ExpectWalker(walker=NAME, fault=kind)))
            if not traced:
                fault = _of_any_unknown_address(signal) if await _is_like_no_page(screen, signal) else plain
                faults.setdefault(fault.kind, fault)
                if asked and asked.startswith(UNKNOWN) and fault is plain:
                    doubt = f"{signal.text}, perhaps for another reason."
        elif asked in traced or asked == plain.kind or not traced:
            faults[asked] = replace(traced.get(asked, [*causes, plain][0]), kind=asked)
        else:  # It is not cured, but a shorter flow must not stray to this other bug.
            doubt = f"{signal.text}, though now by {causes[0].raised}."
    return Walk(1 + len(signals), tuple(faults.values()), doubt=doubt)


def request_in(fault: str) -> str:
    """A flow's `fault` without the exception that it may name."""
    return fault.partition(CAUSED)[0]


def causes_of(request: Signal, signals: list[Signal]) -> list[Signal]:
    """The exceptions that the server logged for that failed request."""
    which = (request.text.partition(" ")[0], request.url, request.status)
    return [each for each in signals if each.raised and (each.method, each.url, each.status) == which]


def _is_a_fault(signal: Signal) -> bool:
    if signal.kind != "failed-request" or BROWSERS_OWN.search(urlsplit(signal.url).path):
        return False
    if signal.status is None:
        return bool(BROKEN_ANSWER.search(signal.text))
    # For a page or an API call, a 4xx may be the right answer to bad input or a missing login.
    return signal.status >= 500 or (signal.status in NOT_FOUND and signal.resource in FILE_NOUNS)


async def _is_like_no_page(screen: Screen, signal: Signal) -> bool:
    """Where the page for "not found" is itself broken, each stale link would seem a fault of its own."""
    if not (signal.text.startswith("GET ") and (signal.status or 0) >= 500):
        return False
    with suppress(ActionError):
        if (await statuses_of(screen, [NO_PAGE])).get(NO_PAGE) == signal.status:
            home = relative_to(screen.app_url, screen.app_url)
            return 0 < ((await statuses_of(screen, [home])).get(home) or 0) < 500
    return False


def _of_any_unknown_address(signal: Signal) -> Fault:
    return Fault(
        kind=f"{UNKNOWN} {signal.status}",
        template="request",
        title=f"The server answers {signal.status} for an address that does not exist",
        expected='It answers 404, "not found".',
        actual=f"{signal.text}, as does {NO_PAGE}.",
        severity="major",
    )


def _fault(signal: Signal) -> Fault:
    path = urlsplit(signal.url).path
    method = signal.text.partition(" ")[0]
    if noun := FILE_NOUNS.get(signal.resource):
        title = f"The {noun} {PurePosixPath(path).name or path} does not load"
    else:
        title = f"The server fails on {method} {path}"
    return Fault(
        kind=f"{method} {without_ids(path)} {signal.status or 'unanswered'}",
        template="request",
        title=title,
        expected="The request succeeds.",
        actual=f"{signal.text}.",
        severity="minor" if signal.resource in ("image", "font") else "major",
    )


def _with_traceback(fault: Fault, cause: Signal) -> Fault:
    name = cause.raised.name if cause.raised else ""
    actual = f"{fault.actual} The server logs:\n{cause.text}"
    return replace(fault, title=f"{fault.title} ({name})", actual=actual, raised=cause.raised)


walker = Walker(
    NAME, walk, varies_with_size=False, needs=("requests",), accepts_refusal=True, category="error"
)
