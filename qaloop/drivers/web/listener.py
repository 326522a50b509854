"""Turns what the browser announces into signals."""

from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import (
    BrowserContext,
    ConsoleMessage,
    Dialog,
    Download,
    Error,
    Request,
    Response,
    WebError,
)

from qaloop.core.signals import Signal, SignalKind
from qaloop.core.steps import Gesture, Upload
from qaloop.core.text import one_line, printable
from qaloop.core.urls import origin_of, relative_to
from qaloop.drivers.web.trouble import STAGED

MAX_TEXT = 500
TOLD_OTHERWISE = ("Failed to load resource", "WebSocket connection to")
"""The browser's own lines about requests, which have signals of their own."""


class Listener:
    def __init__(
        self,
        app_url: str,
        allows: Callable[[str], bool],
        report: Callable[[Signal], None],
        may_confirm: Callable[[str], bool],
    ) -> None:
        self.gesture = Gesture()
        """The latest action, which says how to answer dialogs until the next one."""
        self.answers_dialogs = True
        """False while a person uses the window."""
        self._app_url = app_url
        self._allows = allows
        self._report = report
        self._may_confirm = may_confirm

    def listen(self, context: BrowserContext) -> None:
        context.on("weberror", self._on_error)
        context.on("console", self._on_console)
        context.on("response", self._on_response)
        context.on("requestfailed", self._on_request_failed)
        context.on("dialog", self._on_dialog)

    def tell(self, kind: SignalKind, text: str, resource: str = "", method: str = "") -> None:
        self._report(Signal(kind=kind, text=self._portable(text), resource=resource, method=method))

    async def keep(self, download: Download) -> None:
        """Returns once the file is whole."""
        name = self._portable(download.suggested_filename)
        try:
            self._report(Signal(kind="download", text=name, file=await download.path()))
        except Error as error:
            self.tell("console-error", f"The download of {name} broke off: {error.message}")

    def on_file_chooser(self) -> None:
        if not isinstance(self.gesture, Upload):
            self.tell("dialog", "file chooser (an upload step answers it)", "file")

    def _portable(self, text: str) -> str:
        return one_line(text.replace(origin_of(self._app_url), ""), MAX_TEXT)

    def _on_error(self, raised: WebError) -> None:
        self.tell_error(raised.error)

    def tell_error(self, error: Error) -> None:
        self.tell("script-error", f"{error.name}: {error.message}" if error.name else error.message)

    def _on_console(self, message: ConsoleMessage) -> None:
        if message.type == "error" and not message.text.startswith(TOLD_OTHERWISE):
            self.tell("console-error", message.text)

    def _on_response(self, response: Response) -> None:
        if response.status >= 400 and STAGED not in response.headers:
            self._failed(response.request, f"answered {response.status}", response.status)

    def _on_request_failed(self, request: Request) -> None:
        # Aborted means that the page, or qaloop, no longer wanted it.
        if "ERR_ABORTED" not in (request.failure or "") and self._allows(request.url):
            self._failed(request, f"failed with {request.failure}")

    def _failed(self, request: Request, outcome: str, status: int | None = None) -> None:
        url = printable(relative_to(self._app_url, request.url))
        text = self._portable(f"{request.method} {url} {outcome}")
        self._report(
            Signal(kind="failed-request", text=text, url=url, status=status, resource=request.resource_type)
        )

    async def _on_dialog(self, dialog: Dialog) -> None:
        if not self.answers_dialogs:
            return
        text = ": ".join(filter(None, (dialog.type, dialog.message)))
        is_question = dialog.type in ("confirm", "prompt")
        is_dismissed = self.gesture.dialog == "dismiss" or (is_question and not self._may_confirm(text))
        self.tell("dialog", f"{text} (dismissed)" if is_dismissed else text, dialog.type)
        answer = dialog.default_value if self.gesture.answer is None else self.gesture.answer
        with suppress(Error):  # Its window may have closed first.
            await (dialog.dismiss() if is_dismissed else dialog.accept(answer))
