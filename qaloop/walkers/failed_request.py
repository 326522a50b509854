"""The server answers what the page asks for."""

import re
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from qaloop.core.signals import Signal
from qaloop.core.urls import without_ids
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker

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
BROKEN_ANSWER = re.compile(r"ERR_(EMPTY_RESPONSE|TOO_MANY_REDIRECTS|CONTENT_|INCOMPLETE_|INVALID_HTTP)")
"""Other network errors mean that the app or the machine is down, which is trouble with the night."""


async def walk(screen: Screen) -> Walk:
    signals = screen.driver.signals
    faults = [_fault(signal) for signal in signals if _is_a_fault(signal)]
    return Walk(1 + len(signals), tuple({fault.kind: fault for fault in reversed(faults)}.values())[::-1])


def _is_a_fault(signal: Signal) -> bool:
    if signal.kind != "failed-request" or BROWSERS_OWN.search(urlsplit(signal.url).path):
        return False
    if signal.status is None:
        return bool(BROKEN_ANSWER.search(signal.text))
    # For a page or an API call, a 4xx may be the right answer to bad input or a missing login.
    return signal.status >= 500 or (signal.status in NOT_FOUND and signal.resource in FILE_NOUNS)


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


walker = Walker("failed-request", walk, varies_with_size=False, needs=("requests",), accepts_refusal=True)
