"""Actions on the window as a whole."""

from collections.abc import Callable

from playwright.async_api import Error, Request

from qaloop.core.errors import AppError, NotActionable
from qaloop.core.text import printable
from qaloop.core.urls import origin_of
from qaloop.drivers.web.windows import Windows

UNEVENTFUL = (
    "ERR_HTTP_RESPONSE_CODE",  # An error status with an empty body, which is signalled.
    "ERR_ABORTED",  # No content, or a dismissed beforeunload: the page stays.
    "Download is starting",
    "interrupted by another navigation",
)


async def goto(windows: Windows, url: str, allows: Callable[[str], bool]) -> None:
    page, hops = windows.page, [url]

    def note(request: Request) -> None:
        if request.redirected_from and request.is_navigation_request():
            hops.append(request.url)

    page.on("request", note)
    try:
        await page.goto(url, wait_until="commit", timeout=0)
    except Error as error:
        if "ERR_CONNECTION_REFUSED" in error.message:
            raise AppError(f"Nothing answers at {printable(url)}. Is the app running?") from error
        if not allows(hops[-1]):
            origin = printable(origin_of(hops[-1]))
            raise NotActionable(
                f"it leads outside the app. To allow that, add {origin} to app.origins."
            ) from error
        if not any(sign in error.message for sign in UNEVENTFUL):
            raise
    finally:
        page.remove_listener("request", note)


async def reload(windows: Windows) -> None:
    # Playwright's own would wait for ever after a dismissed beforeunload.
    await (await windows.session()).send("Page.reload")


async def back(windows: Windows) -> None:
    session = await windows.session()
    history = await session.send("Page.getNavigationHistory")
    earlier = history["entries"][: history["currentIndex"]]
    if not (earlier and earlier[-1]["url"].startswith("http")):
        raise NotActionable("there is no page to go back to.")
    await session.send("Page.navigateToHistoryEntry", {"entryId": earlier[-1]["id"]})


async def close_window(windows: Windows) -> None:
    if len(windows.context.pages) < 2:
        raise NotActionable("it is the only one.")
    await windows.page.close()
