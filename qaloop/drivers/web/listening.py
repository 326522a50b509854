"""Turns what the browser announces into signals."""

from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import BrowserContext, ConsoleMessage, Dialog, Error, Request, Response, WebError

from qaloop.core.signals import Signal
from qaloop.core.text import one_line
from qaloop.core.urls import origin_of, relative_to

MAX_TEXT = 500


def listen(context: BrowserContext, app_url: str, report: Callable[[Signal], None]) -> None:
    def portable(text: str) -> str:
        return one_line(text.replace(origin_of(app_url), ""), MAX_TEXT)

    def on_error(raised: WebError) -> None:
        error = raised.error
        text = f"{error.name}: {error.message}" if error.name else error.message
        report(Signal(kind="script-error", text=portable(text)))

    def on_console(message: ConsoleMessage) -> None:
        # The browser's own line about a failed request would tell it twice.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            report(Signal(kind="console-error", text=portable(message.text)))

    def failed(request: Request, outcome: str, status: int | None = None) -> None:
        url = relative_to(app_url, request.url)
        text = portable(f"{request.method} {url} {outcome}")
        report(
            Signal(kind="failed-request", text=text, url=url, status=status, resource=request.resource_type)
        )

    def on_response(response: Response) -> None:
        if response.status >= 400:
            failed(response.request, f"answered {response.status}", response.status)

    def on_request_failed(request: Request) -> None:
        # Aborted means that the page, or qaloop, no longer wanted it.
        if "ERR_ABORTED" not in (request.failure or ""):
            failed(request, f"failed with {request.failure}")

    async def on_dialog(dialog: Dialog) -> None:
        report(Signal(kind="dialog", text=portable(f"{dialog.type}: {dialog.message}")))
        with suppress(Error):  # Its window may have closed first.
            await dialog.accept(dialog.default_value)

    context.on("weberror", on_error)
    context.on("console", on_console)
    context.on("response", on_response)
    context.on("requestfailed", on_request_failed)
    context.on("dialog", on_dialog)
    context.on(
        "download", lambda file: report(Signal(kind="download", text=portable(file.suggested_filename)))
    )
