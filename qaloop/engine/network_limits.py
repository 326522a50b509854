"""What an app's pages may load and write, and what becomes of the faults that those limits cause."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from qaloop.core.errors import WriteBlocked
from qaloop.core.events import Emit, Notice
from qaloop.core.signals import Signal
from qaloop.core.urls import origin_of
from qaloop.drivers.protocol import Driver
from qaloop.sandbox.external_data.resource import ExternalResource
from qaloop.sandbox.placeholders import fill
from qaloop.sandbox.ports import is_local, port_of
from qaloop.sandbox.sandbox import Sandbox

MAX_ORIGINS_LISTED = 50
_NOUNS = {"document": "pages", "stylesheet": "style sheets", "xhr": "data", "fetch": "data", "media": "media"}


def allowed_origins(sandbox: Sandbox) -> tuple[str, ...]:
    """The config's, and the sandbox's own ports, by either name of this machine."""
    setting = sandbox.context
    ports = setting.ports.values() if setting.app.start else ()
    own = (f"http://{host}:{port}" for port in ports for host in ("127.0.0.1", "localhost"))
    return (*(fill(origin, setting.values) for origin in setting.app.origins), *own)


class NetworkLimits:
    def __init__(self, sandbox: Sandbox, driver: Driver, emit: Emit) -> None:
        self._sandbox, self._driver, self._emit = sandbox, driver, emit
        self._app = sandbox.project.config.app
        self._refused: list[str] = []
        self._told_stall = ""
        self._blocked: dict[str, set[str]] = {}
        self._listed = sandbox.context.workspace.top / "blocked-origins"
        sandbox.external_data.on_blocked = self._refused.append
        sandbox.external_data.on_seen = self._stop_writes

    @property
    def may_write(self) -> bool:
        if not self._app.start:
            return self._sandbox.project.allow_writes
        return not self._sandbox.external_data.servers

    @property
    def was_refused_a_write(self) -> bool:
        """Since the page was opened. What the app does then is no fault of its own."""
        return bool(self._refused or self._mail_stall)

    @property
    def why_refused(self) -> str:
        return self._mail_stall or self._sandbox.external_data.explanation

    @property
    def _mail_stall(self) -> str:
        """Only after a write: an app may also greet its mail server as it starts, just to see it there."""
        stall = self._sandbox.mailbox.stall
        return stall if stall and any(each.kind == "write" for each in self._driver.signals) else ""

    @contextmanager
    def logging_in(self) -> Iterator[None]:
        """The login may write, though never to a database that is not ours."""
        self._driver.writes_allowed, self._driver.read_only_origins = True, set()
        try:
            with self._sandbox.external_data.logging_in():
                yield
        finally:
            self._driver.writes_allowed = self.may_write
            self._driver.read_only_origins = self._read_only_origins()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """The driver knows that a write was blocked, but not why."""
        earlier = len(self._driver.signals)
        try:
            yield
        except WriteBlocked as error:
            writes = [each for each in self._driver.signals[earlier:] if each.kind == "blocked-write"]
            if not (self._app.start and writes):
                raise
            why = self._sandbox.external_data.explanation or (
                "qaloop did not start that server. If its data may be lost, "
                f'add disposable = ["{origin_of(writes[0].url)}"] under [app].'
            )
            raise WriteBlocked(f"{writes[0].text} was blocked. {why}") from error

    def leave_page(self) -> None:
        if (stall := self._mail_stall) not in ("", self._told_stall):
            self._told_stall = stall
            self._emit(Notice(text=stall))
        self._sandbox.mailbox.stall = ""
        self._refused.clear()
        self._note_blocked_origins()
        if any(kinds - {"pages"} for kinds in self._blocked.values()):
            self.list_blocked_origins()  # Links to other sites are many and harmless, and wait for the end.

    def excuse_server_errors(self) -> None:
        signals = self._driver.signals
        failed = [each for each in signals if each.kind == "failed-request" and _may_be_ours(each)]
        if not (failed and (self.was_refused_a_write or self._sandbox.external_data.cut_off)):
            return
        signals[:] = [
            each.model_copy(update={"kind": "blocked-write"}) if each in failed else each for each in signals
        ]
        if page := next((each for each in failed if each.resource == "document"), None):
            raise WriteBlocked(f"{page.text}. {self.why_refused}")

    def list_blocked_origins(self) -> None:
        self._note_blocked_origins()
        listed = self._listed.read_text().split() if self._listed.exists() else []
        new = [origin for origin in self._blocked if origin not in listed]
        if new := new[: max(0, MAX_ORIGINS_LISTED - len(listed))]:
            with self._listed.open("a") as file:
                file.writelines(f"{origin}\n" for origin in new)
            shown = ", ".join(f"{origin} ({', '.join(sorted(self._blocked[origin]))})" for origin in new)
            line = f"origins = {json.dumps([*self._app.origins, *new], ensure_ascii=False)}"
            text = f"Requests to other origins were blocked: {shown}. To allow them, set {line} under [app]."
            if any(is_local(urlsplit(origin).hostname or "") for origin in new):
                text += " A server of the app's own belongs in [[app.services]]."
            self._emit(Notice(text=text))
        self._blocked.clear()

    def _read_only_origins(self) -> set[str]:
        """That pages may load from an origin does not make its data ours."""
        if not self._app.start:
            return set()
        named = {
            origin: urlsplit(origin).hostname or "" for origin in self._app.origins if "{port" not in origin
        }
        return {
            origin
            for origin, host in named.items()
            if not is_local(host)
            and not self._sandbox.external_data.is_disposable(
                ExternalResource(host=host, port=port_of(origin), kind="server", seen="")
            )
        }

    def _note_blocked_origins(self) -> None:
        for signal in self._driver.signals:
            if signal.kind == "blocked-origin" and "://" in signal.url:
                noun = _NOUNS.get(signal.resource, f"{signal.resource or 'request'}s")
                self._blocked.setdefault(origin_of(signal.url), set()).add(noun)

    def _stop_writes(self, server: ExternalResource) -> None:
        if not self._sandbox.external_data.is_logging_in:
            self._driver.writes_allowed = False


def _may_be_ours(signal: Signal) -> bool:
    """An app that is refused passes on the guard's 403, fails with a 5xx, or drops the connection."""
    return signal.status is None or signal.status == 403 or signal.status >= 500
