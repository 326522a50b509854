"""Actions on fields, and with the keyboard."""

import asyncio
import mimetypes
from pathlib import Path

from playwright.async_api import Error, FileChooser, FilePayload

from qaloop.core import steps
from qaloop.core.errors import NotActionable
from qaloop.core.secrets import read_secret
from qaloop.core.targets import Target
from qaloop.drivers import protocol
from qaloop.drivers.keys import key_named
from qaloop.drivers.web import pointer
from qaloop.drivers.web.frames import is_departure
from qaloop.drivers.web.scripts import call
from qaloop.drivers.web.targeting import Handle, Reply, Targeter

KEYS_TYPED = 40
"""Of a longer text, all before these is pasted."""


async def type_text(targeter: Targeter, action: steps.Type, app_url: str) -> None:
    text = read_secret(action.env, public=app_url) if action.env else action.text
    await _fill(targeter, action.target, text, KEYS_TYPED, is_secret=bool(action.env))


async def set_value(targeter: Targeter, action: steps.SetValue) -> None:
    kind = await targeter.use(action.target, _kind)
    if isinstance(action.value, bool) != (kind.get("type") == "toggle"):
        raise NotActionable(
            "true and false are for checkboxes, radio buttons and switches, which take nothing else."
        )
    if isinstance(action.value, bool):
        if kind["isOn"] != action.value:
            await pointer.click(targeter, steps.Click(target=action.target))
    elif kind.get("type", "").startswith("select"):
        await select(targeter, steps.Select(target=action.target, option=str(action.value)))
    else:
        await _fill(targeter, action.target, str(action.value), keys=0)


async def select(targeter: Targeter, action: steps.Select) -> None:
    if (await targeter.use(action.target, lambda handle: handle.ask("choose", options=action.options))).get(
        "isCustom"
    ):
        if not (await targeter.use(action.target, _kind)).get("isOpen"):
            await pointer.click(targeter, steps.Click(target=action.target))
        for option in action.options:
            await pointer.click(targeter, steps.Click(target=Target(role="option", name=option)))


async def press(targeter: Targeter, action: steps.Press) -> None:
    if action.target:
        await targeter.use(action.target, lambda handle: handle.ask("focus"))
    try:
        await targeter.page.keyboard.press(key_named(action.key))
    except Error as error:
        if "Unknown key" in error.message:
            raise NotActionable(
                "there is no such key. Keys are named like Enter, ArrowDown or Control+a."
            ) from error
        if not is_departure(error):
            raise


async def upload(targeter: Targeter, action: steps.Upload) -> None:
    files = [_payload(Path(name), action.content) for name in action.files]
    kind = await targeter.use(action.target, _kind)
    if kind.get("type") == "file":  # Often hidden behind a styled button, so it needs no click.
        await kind["frame"].locator(f"qaloop={kind['id']}").set_input_files(files)
        return
    opened: asyncio.Queue[FileChooser] = asyncio.Queue()
    page, note = targeter.page, lambda chooser: opened.put_nowait(chooser)
    page.on("filechooser", note)
    try:
        await pointer.click(targeter, steps.Click(target=action.target))
        chooser = await asyncio.wait_for(opened.get(), protocol.PATIENCE_SECONDS)
    except TimeoutError as error:
        raise NotActionable("it opens no file chooser.") from error
    finally:
        page.remove_listener("filechooser", note)
    await chooser.set_files(files)


def _payload(path: Path, content: str | None) -> FilePayload:
    try:
        data = path.read_bytes() if content is None else content.encode(errors="replace")
    except OSError as error:
        raise NotActionable(f"{path} cannot be read: {error.strerror}.") from error
    kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
    return {"name": path.name, "mimeType": kind, "buffer": data}


async def _kind(handle: Handle) -> Reply:
    return {**await call(handle.frame, "kindOf", handle.id), "frame": handle.frame}


async def _fill(targeter: Targeter, target: Target, text: str, keys: int, is_secret: bool = False) -> None:
    reply = await targeter.use(
        target, lambda handle: handle.ask("prepareTyping", text=text, isSecret=is_secret)
    )
    if not reply.get("needsKeys"):
        return
    keyboard = targeter.page.keyboard
    # A line break or a tab, as a key, would submit the form or leave the field.
    cut = max(len(text) - keys, *(text.rfind(character) + 1 for character in "\n\r\t"))
    if not text:
        await keyboard.press("Delete")
    if text[:cut]:
        await keyboard.insert_text(text[:cut])
    if text[cut:]:
        await keyboard.type(text[cut:])
