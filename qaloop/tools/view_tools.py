"""The tools with which a model looks at the app."""

import asyncio
import base64
import time
from io import BytesIO
from typing import Annotated

from PIL import Image
from pydantic import Field

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.record import Record
from qaloop.core.targets import Target
from qaloop.core.text import counted, printable
from qaloop.core.tools import Answer
from qaloop.engine.expectations.images import as_png
from qaloop.engine.expectations.outputs import downloads_named
from qaloop.engine.variables import file_record
from qaloop.tools.lines import lines_of_screen
from qaloop.tools.session import Session
from qaloop.tools.session_tool import SessionTool
from qaloop.tools.snapshot import MAX_CHARACTERS, close_up, from_offset, matching

LARGEST = (1568, 1568)
"""Pixels. A larger picture costs more tokens, and the Messages API refuses a much larger one."""
WAIT_SECONDS = 10
POLL_SECONDS = 0.05


class Nothing(Record):
    pass


class SnapshotArguments(Record):
    find: str | None = None
    ref: str | None = None
    offset: Annotated[int, Field(ge=0)] | None = None


class Marked(Record):
    ref: str | None = None


class Download(Record):
    name: str | None = None
    offset: Annotated[int, Field(ge=0)] | None = None


class Awaited(Record):
    text: str
    gone: bool | None = None
    seconds: Annotated[int, Field(le=60)] | None = None


async def _snapshot(session: Session, given: SnapshotArguments) -> Answer:
    if not (given.ref or given.find or given.offset):
        return Answer(await session.snapshot())
    tree, offset = await session.stage.driver.tree(), given.offset or 0
    if given.ref:
        return Answer(close_up(tree, session.current(given.ref), offset))
    return Answer(
        matching(tree, given.find, offset) if given.find else from_offset(lines_of_screen(tree), offset)
    )


async def _screenshot(session: Session, given: Marked) -> Answer:
    driver = session.stage.driver
    png = await driver.screenshot(
        [(await driver.identify(session.current(given.ref))).target] if given.ref else []
    )
    picture = Image.open(BytesIO(png))
    if max(picture.size) > max(LARGEST):
        picture.thumbnail(LARGEST)
        png = as_png(picture)
    return Answer(f"The window at {driver.condition}.", png=png)


async def _download(session: Session, given: Download) -> Answer:
    if not (named := downloads_named(given.name, every := session.downloads())):
        names = ", ".join(each.text for each in every) or "nothing"
        raise ActionError(f"There is no such download. Since the clean start there was: {names}.")
    file, start = file_record(named[-1]), given.offset or 0
    content, text = base64.b64decode(file["base64"]), printable(file["text"])
    heading = f"{file['name']}, {counted(len(content), 'byte')}"
    if b"\0" in content:
        return Answer(f"{heading}. It is not text. It begins with {content[:16]!r}.")
    end = start + MAX_CHARACTERS
    more = f"\n… it goes on (ui_download offset={end})" * (end < len(text))
    return Answer(f"{heading}:\n{text[start:end]}{more}")


async def _wait_for(session: Session, given: Awaited) -> Answer:
    target, seconds = Target(text=given.text), given.seconds or WAIT_SECONDS
    end = time.monotonic() + seconds
    while any(each.visible for each in await session.stage.driver.find(target)) == bool(given.gone):
        if time.monotonic() > end:
            told = f"After {seconds} s, {target} is {'still' if given.gone else 'not'} there."
            return Answer(f"{told}\n{await session.changes()}", is_error=True)
        await asyncio.sleep(POLL_SECONDS)
    await session.check((steps.ExpectHidden if given.gone else steps.ExpectVisible)(target=target))
    return Answer(await session.changes())


async def _state(session: Session, _: Nothing) -> Answer:
    driver, changes = session.stage.driver, await session.changes()
    writes = "" if driver.writes_allowed else " Requests that write are blocked."
    where = (
        f"At {await driver.location()}, {driver.condition}, {counted(len(session.steps), 'step')} in.{writes}"
    )
    return Answer("\n".join([where, session.focus(), changes]))


LOOKING = (
    SessionTool(
        "ui_snapshot",
        "Read the page. find lists what holds a text; ref shows one element in full; offset reads on.",
        SnapshotArguments,
        _snapshot,
    ),
    SessionTool("ui_screenshot", "See the window, scrolled to ref if given.", Marked, _screenshot),
    SessionTool("ui_download", "Read the last file that was downloaded.", Download, _download),
    SessionTool("ui_wait_for", "Wait for text to appear, or to be gone.", Awaited, _wait_for),
    SessionTool("ui_state", "The address, size, theme and focus, and any news.", Nothing, _state),
)
