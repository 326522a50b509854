"""The requests that pages make, and which of them brought each window's page."""

from contextlib import suppress
from weakref import WeakKeyDictionary

from playwright import async_api as playwright

from qaloop.core.signals import Request
from qaloop.core.text import printable
from qaloop.core.urls import relative_to

MOST_KEPT = 2000
NO_NEW_PAGE = (204, 205)


class RequestLog:
    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.pages: WeakKeyDictionary[playwright.Page, Request] = WeakKeyDictionary()
        self._entries: WeakKeyDictionary[playwright.Request, Request] = WeakKeyDictionary()
        self._app_url = ""

    def listen(self, context: playwright.BrowserContext, app_url: str) -> None:
        self._app_url = app_url
        context.on("request", self._on_request)
        context.on("response", self._on_response)

    def _on_request(self, request: playwright.Request) -> None:
        if len(self.requests) >= MOST_KEPT:
            self.requests.clear()
        url = printable(relative_to(self._app_url, request.url))
        self._entries[request] = entry = Request(request.method, url, request.resource_type)
        self.requests.append(entry)

    def _on_response(self, response: playwright.Response) -> None:
        if not (entry := self._entries.get(response.request)):
            return
        entry.status = response.status
        is_a_file = response.ok and response.headers.get("content-disposition", "").startswith("attachment")
        if response.request.is_navigation_request() and not (is_a_file or response.status in NO_NEW_PAGE):
            with suppress(playwright.Error):  # A popup's first request has no frame yet.
                if not response.frame.parent_frame:
                    self.pages[response.frame.page] = entry
