"""Turns the exceptions that the app's servers log during an action into signals."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from qaloop.core.polling import Poll
from qaloop.core.signals import ListReader, Raised, Signal
from qaloop.core.text import shortened
from qaloop.engine.raised_where import Sources
from qaloop.engine.tracebacks import Traceback, tracebacks_in
from qaloop.sandbox.sandbox import Sandbox

AFTER_A_5XX_SECONDS = 0.3
"""Some servers send the error page first, and log why afterwards."""
PAUSE_SECONDS = 0.02
MOST_KEPT = 2**18
"""Characters of output, for one action."""
LONGEST_TEXT = 4000
PAGES_AND_DATA = ("document", "fetch", "xhr")

_HUNG_UP = re.compile(
    r"BrokenPipe|Broken pipe|Connection(Reset|Aborted)|Connection reset|EPIPE|ECONN(RESET|ABORTED)"
    r"|Client(Abort|Disconnect)|PREMATURE_CLOSE|Premature close|Cancell?ed(Error|Exception)|AbortError"
    r"|Error: (request )?aborted|(Socket|Stream|Connection)Closed|SocketDisconnect|EofException"
    r"|AsyncRequestNotUsable|UnreadablePost|abort Handler",
)
_NO_NETWORK = re.compile(
    r"gaierror|getaddrinfo|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|ECONNREFUSED|UnknownHost|NameResolution"
    r"|[Cc]onnection ?[Rr]efused|Network is unreachable|name resolution|no such host|fetch failed"
    r"|Connect(ion)?(Error|Exception)|ProxyError"
)
"""The sandbox keeps the app from the services that it would call."""
_REFUSAL = re.compile(
    r"(^|[.:\\])(Http4\d\d|(Record|Route|NoResource|NoHandler)?(NotFound|Found)(Http)?|Routing|Forbidden"
    r"|(Permission|Access)Denied|Unauthorized|BadRequest|MethodNotAllowed|PayloadTooLarge|Suspicious\w+"
    r"|Disallowed\w+|InvalidAuthenticityToken|HTTP(?=Exception))(Error|Exception)?$"
)


@dataclass(frozen=True)
class _Logged:
    traceback: Traceback
    raised: Raised


class ServerLog:
    def __init__(self, sandbox: Sandbox, signals: list[Signal]) -> None:
        self._sandbox, self._signals = sandbox, signals
        self._reader = ListReader(signals)
        self._output: dict[str, str] = {}
        """By server, since the action began."""
        self._failed: list[Signal] = []
        self._told: set[str] = set()
        self.logged: list[Raised] = []
        """All since the action began, also what is not signalled because it may be no fault."""
        self._explained: set[Signal] = set()
        self._from_the_start: set[str] = set()
        self._background: set[str] = set()

    def note_start(self) -> None:
        """What a server raises before it has had a request, it raises whatever the step."""
        self._output, self._from_the_start = self._sandbox.new_output(), set()
        self._from_the_start = {each.raised.key for each in self._logged()}
        self.begin_action()

    def note_background(self, raised: Raised) -> None:
        """That exception is never signalled again."""
        self._background.add(raised.key)

    def skip(self) -> None:
        """Nothing that was printed so far is blamed on an action."""
        self._sandbox.new_output()
        self.begin_action()

    def begin_action(self) -> None:
        self.logged = []
        self._output, self._failed, self._told, self._explained = {}, [], set(), set()
        self._reader.fresh()

    async def read(self) -> None:
        """Signals what was logged since the last call. With no new output, that is one `stat` a server."""
        fresh = [each for each in self._reader.fresh() if each.kind == "failed-request" and each.status]
        self._failed += fresh
        has_5xx = any(map(_is_5xx, fresh)) and self._sandbox.is_running
        if not (self._take_output() or has_5xx):
            return
        poll = Poll(AFTER_A_5XX_SECONDS, every=PAUSE_SECONDS)
        while not (logged := self._logged()) and has_5xx and await poll.again():
            self._take_output()
        if logged:
            await asyncio.sleep(PAUSE_SECONDS)  # The rest of a chain may be on its way.
            self._tell(self._logged() if self._take_output() else logged)

    def _take_output(self) -> bool:
        fresh = self._sandbox.new_output()
        for server, text in fresh.items():
            self._output[server] = (self._output.get(server, "") + text)[-MOST_KEPT:]
        return bool(fresh)

    def _logged(self) -> list[_Logged]:
        if not (found := [each for text in self._output.values() for each in tracebacks_in(text)]):
            return []
        sources = Sources(self._sandbox.context.layout.tree, self._sandbox.tracked)
        logged = (_Logged(each, sources.raised(each)) for each in found)
        return [each for each in logged if each.raised.key not in self._background | self._from_the_start]

    def _tell(self, logged: list[_Logged]) -> None:
        self.logged = [each.raised for each in logged]
        if self._sandbox.external_data.cut_off:
            return
        errors = [each for each in dict.fromkeys(self._failed) if _is_5xx(each)]
        for request in errors:
            if request not in self._explained and (cause := _cause_of(request, errors, logged)):
                self._explained.add(request)
                about = request.model_dump(include={"url", "status", "resource"})
                self._signals.append(self._signal(cause, method=request.text.partition(" ")[0], **about))
        if errors or any(each.resource in PAGES_AND_DATA for each in self._failed):
            return  # Any other is that 5xx told again, or may be how the framework logs a refusal.
        for each in logged:
            if each.raised.key not in self._told and is_a_fault(each.traceback, self._failed):
                self._told.add(each.raised.key)
                self._signals.append(self._signal(each))

    def _signal(self, logged: _Logged, **request: object) -> Signal:
        layout = self._sandbox.context.layout
        text = logged.traceback.text.replace(f"{layout.tree}/", "").replace(f"{layout.folder}/", "")
        fields = {"kind": "server-error", "text": shortened(text, LONGEST_TEXT), "raised": logged.raised}
        return Signal.model_validate(fields | request)


def is_a_fault(traceback: Traceback, refused: Sequence[Signal] = ()) -> bool:
    """For one that came with no 5xx. `refused` are the files for which the server answered 4xx."""
    said = " ".join(f"{stack.type}: {stack.message}" for stack in traceback.chain)
    is_ours = _HUNG_UP.search(said) or _NO_NETWORK.search(said)
    is_refusal = _REFUSAL.search(traceback.chain[-1].type) or any(_names(traceback, r) for r in refused)
    return not (traceback.is_mild or is_ours or is_refusal)


def _cause_of(request: Signal, errors: list[Signal], logged: list[_Logged]) -> _Logged | None:
    grave = [each for each in logged if is_a_fault(each.traceback)] or [
        each for each in logged if not _HUNG_UP.search(each.raised.type + each.raised.message)
    ]
    if named := [each for each in grave if _names(each.traceback, request)]:
        return named[-1]
    if grave and (len(errors) == 1 or len({each.raised.key for each in grave}) == 1):
        return grave[-1]
    return grave[errors.index(request)] if len(grave) == len(errors) else None


def _names(traceback: Traceback, request: Signal) -> bool:
    path = re.escape(unquote(urlsplit(request.url).path))
    said = unquote(f"{traceback.heading} {traceback.chain[-1].message}")
    return bool(re.search(rf"(?<![\w/]){path}(?![\w/.-])", said))


def _is_5xx(signal: Signal) -> bool:
    return (signal.status or 0) >= 500
