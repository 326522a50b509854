"""Which requests an action must wait for: its own, but not polls, long polls or streams."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, Frame, Page, Request, Response

NEVER_ENDING = ("eventsource", "websocket", "media")
REPEATS = 2
"""One action waits for the same request this often; beyond that it is a poll."""
BODY_SECONDS = 2.0
"""A body that takes longer after its headers is a stream, or is never read."""
RENEWAL_SECONDS = 1.0
"""A request that outlasted a wait, and is made again this soon after its answer, is a long poll."""
LONG_POLL_SECONDS = 15.0
"""So is one that stays unanswered for this much longer."""


class Requests:
    def __init__(self, long_polls: set[str]) -> None:
        """`long_polls` outlives clean starts, each of which would otherwise wait for them again."""
        self.last_answer = self.last_page = 0.0
        self.begun = 0
        """How many awaited requests there have been."""
        self.idle = asyncio.Event()
        self._awaited: set[Request] = set()
        self._navigations: set[Request] = set()
        self._counts: Counter[str] = Counter()
        self._long_polls = long_polls
        self._slow: set[Request] = set()
        """Outlasted a wait, and are still out. The same request is not awaited meanwhile."""
        self._slow_answers: dict[str, float] = {}
        self.idle.set()

    def listen(self, context: BrowserContext) -> None:
        context.on("request", self._on_request)
        context.on("response", self._on_response)
        context.on("requestfinished", self._on_finished)
        context.on("requestfailed", self._release)

    def begin_action(self) -> None:
        """What is in flight from before is not this action's."""
        self._counts.clear()
        self._awaited.clear()
        self.idle.set()

    def is_loading(self, pages: Sequence[Page]) -> bool:
        """A window answers nothing while it waits for its next document."""
        return any(_frame_of(request) is page.main_frame for request in self._navigations for page in pages)

    def forget_slow_requests(self) -> None:
        self._slow.clear()
        self._slow_answers.clear()

    def excuse(self, urls: set[str]) -> None:
        for request in [each for each in self._awaited if each.url in urls]:
            self._release(request)

    def give_up(self) -> list[Request]:
        """Answers with those still awaited, which later actions do not wait for."""
        unanswered = list(self._awaited)
        for request in unanswered:
            if not request.is_navigation_request():
                self._slow.add(request)
                asyncio.get_running_loop().call_later(LONG_POLL_SECONDS, self._note_if_still_out, request)
        self.begin_action()
        return unanswered

    def drop(self, gone: Page | Frame, but: Request | None = None) -> None:
        """The browser may never tell how the requests of a departed document ended."""
        for request in self._awaited | self._navigations | self._slow:
            frame = _frame_of(request)
            if frame and request is not but and gone in (frame, frame.page):
                self._release(request)

    def _on_request(self, request: Request) -> None:
        if request.resource_type in NEVER_ENDING:
            return
        key = _key(request)
        if time.monotonic() - self._slow_answers.get(key, -RENEWAL_SECONDS) < RENEWAL_SECONDS:
            self._long_polls.add(key)
        if request.is_navigation_request():
            self._navigations.add(request)
        elif key in self._long_polls or key in map(_key, self._slow):
            return
        self._counts[key] += 1
        if self._counts[key] <= REPEATS or request.resource_type not in ("fetch", "xhr", "image", "ping"):
            self.begun += 1
            self._awaited.add(request)
            self.idle.clear()

    def _on_response(self, response: Response) -> None:
        request = response.request
        self._navigations.discard(request)
        if "event-stream" in response.headers.get("content-type", ""):
            self._release(request)
        elif request in self._awaited and request.resource_type != "document":
            asyncio.get_running_loop().call_later(BODY_SECONDS, self._release, request)
        if request.is_navigation_request() and response.status == 200 and (frame := _frame_of(request)):
            self.last_page = self.last_answer = time.monotonic()
            self.drop(frame, but=request)

    def _on_finished(self, request: Request) -> None:
        key = _key(request)
        if request in self._awaited:
            self.last_answer = time.monotonic()
        if request in self._slow:
            self._slow_answers[key] = time.monotonic()
        elif request.method != "GET" and self._counts[key] == 1:
            # After a write, the app reads again what it may also poll.
            self._counts = Counter({k: n for k, n in self._counts.items() if not k.startswith("GET ")})
        self._release(request)

    def _note_if_still_out(self, request: Request) -> None:
        if request in self._slow:
            self._long_polls.add(_key(request))

    def _release(self, request: Request) -> None:
        self._slow.discard(request)
        self._navigations.discard(request)
        self._awaited.discard(request)
        if not self._awaited:
            self.idle.set()


def _key(request: Request) -> str:
    """A poll's counters and timestamps are left out."""
    path, _, query = request.url.partition("?")
    body = (request.post_data_buffer or b"")[:200]
    return f"{request.method} {path} " + re.sub(r"\d+", "", f"{query} {body!r}")


def _frame_of(request: Request) -> Frame | None:
    with suppress(Error):  # A service worker's request has none, nor has a popup's first.
        return request.frame
    return None
