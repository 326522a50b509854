"""Turns what a person does in a browser's windows into steps."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import CDPSession, Error, Page
from pydantic import ValidationError

from qaloop.core import steps
from qaloop.core.errors import UsageError
from qaloop.core.flow import Flow
from qaloop.core.urls import MAIL_PATH, relative_to
from qaloop.drivers.protocol import Deed
from qaloop.drivers.web.scripts import source
from qaloop.drivers.web.windows import Windows

BINDING = "__qaloopRecord"


class Recorder:
    def __init__(self, windows: Windows, app_url: str, tell: Callable[[Deed], None]) -> None:
        self._windows, self._app_url, self._tell = windows, app_url, tell
        self._is_over = asyncio.Event()
        self._dialog: dict[str, Any] = {}
        """The last that opened."""

    async def start(self) -> None:
        context = self._windows.context
        script = f"({source('page/record.js').rstrip().removesuffix(';')})(window.__qaloop)"
        await context.expose_function(BINDING, self._on_event)
        await context.add_init_script(script)
        self._windows.on_session.append(self._watch)
        for page in context.pages:
            for frame in page.frames:
                await frame.evaluate(script)
            await self._watch(page, await self._windows.session(page))
        context.on("close", lambda _: self._is_over.set())

    async def wait_until_closed(self) -> None:
        await self._is_over.wait()

    async def _watch(self, page: Page, session: CDPSession) -> None:
        top = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        is_the_pages_doing = False

        def on_requested(event: dict[str, Any]) -> None:
            nonlocal is_the_pages_doing
            is_the_pages_doing |= event["frameId"] == top and event["disposition"] == "currentTab"

        def on_started(event: dict[str, Any]) -> None:
            """What the page did not ask for was done with the browser's own bar and buttons."""
            nonlocal is_the_pages_doing
            if event["frameId"] == top:
                if not is_the_pages_doing:
                    self._on_navigation(event["navigationType"], event["url"])
                is_the_pages_doing = False

        session.on("Page.frameRequestedNavigation", on_requested)
        session.on("Page.frameStartedNavigating", on_started)
        session.on("Page.javascriptDialogOpening", lambda event: self._dialog.update(event))
        session.on("Page.javascriptDialogClosed", self._on_dialog_closed)
        page.on("close", self._on_close)

    def _on_navigation(self, kind: str, url: str) -> None:
        address = relative_to(self._app_url, url)
        if kind.startswith("reload"):
            self._tell(Deed(steps.Reload()))
        elif kind.startswith("history"):
            self._tell(Deed(steps.Back()))
        elif url.startswith("http") and not address.startswith(MAIL_PATH):
            self._tell(Deed(steps.Goto(url=address)))

    def _on_dialog_closed(self, event: dict[str, Any]) -> None:
        """An alert asks nothing, so it must not undo the answer to a question before it."""
        if self._dialog.get("type") != "alert" and not event["result"]:
            self._tell(Deed(dialog_reply={"dialog": "dismiss"}))
        elif self._dialog.get("type") == "prompt":
            self._tell(Deed(dialog_reply={"answer": event["userInput"]}))

    def _on_close(self, page: Page) -> None:
        if any(each is not page for each in self._windows.context.pages):
            self._tell(Deed(steps.CloseWindow()))
        else:
            self._is_over.set()

    def _on_event(self, written: str) -> None:
        """The page's own scripts could call this too, so nothing is taken that reaches past the screen."""
        with suppress(Error, ValueError, TypeError, AttributeError, UsageError):
            event = json.loads(written)
            if event.get("wantsMail"):
                self._tell(Deed(wants_mail=True))
                return
            try:
                [step] = Flow.model_validate({"steps": [event.get("step")]}).steps
            except ValidationError:
                self._tell(Deed(is_lost=True))
                return
            if isinstance(step, steps.Upload) and step.content is None:
                step = step.model_copy(update={"file": tuple(Path(name).name for name in step.files)})
            else:
                steps.require_screen_only(step)
            self._tell(Deed(step, secret=event.get("secret")))
