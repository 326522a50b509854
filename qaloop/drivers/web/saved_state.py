"""A browser's cookies and storage, saved after a login and put back at a later clean start."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from playwright.async_api import Error

from qaloop.drivers.web.scripts import source
from qaloop.drivers.web.timeouts import TimedCalls
from qaloop.drivers.web.windows import Windows


async def save(windows: Windows) -> dict[str, Any] | None:
    """None unless it all lies in cookies and in the web storage of the page on show."""
    with suppress(Error):  # The storage may be blocked.
        if windows.has_one_origin and (storage := await windows.page.evaluate(source("read_storage.js"))):
            return {"cookies": await windows.context.cookies(), "storage": storage}
    return None


@asynccontextmanager
async def restoring(live: TimedCalls, state: dict[str, Any]) -> AsyncIterator[None]:
    script = f"({source('fill_storage.js').rstrip().removesuffix(';')})({json.dumps(state['storage'])})"
    live.windows.cache.has_written = True  # As the login did: what comes now is for this user alone.
    session = await live.once(live.windows.session())
    await live.once(live.windows.context.add_cookies(state["cookies"]))
    added = await live.once(session.send("Page.addScriptToEvaluateOnNewDocument", {"source": script}))
    try:
        yield
    finally:
        with suppress(Error):  # Its window may have been replaced.
            await session.send("Page.removeScriptToEvaluateOnNewDocument", added)
