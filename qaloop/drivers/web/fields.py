"""Actions on fields, and with the keyboard."""

import asyncio
import mimetypes
from dataclasses import replace
from pathlib import Path

from playwright.async_api import Error, FileChooser, FilePayload, Frame, Page

from qaloop.core import steps
from qaloop.core.errors import NotActionable
from qaloop.core.one_time_codes import secret_to_type
from qaloop.core.polling import Poll
from qaloop.core.targets import Target
from qaloop.drivers import protocol
from qaloop.drivers.keys import key_named
from qaloop.drivers.protocol import Identity
from qaloop.drivers.web import pointer
from qaloop.drivers.web.frames import in_each_frame, is_departure
from qaloop.drivers.web.scripts import call
from qaloop.drivers.web.targeting import POLL_SECONDS, Handle, Reply, Targeter

KEYS_TYPED = 40
"""Of a longer text, all before these is pasted."""
LIST_SECONDS = 0.5
"""How long a list gets to show an option, before its name is typed to bring it."""


async def type_text(targeter: Targeter, action: steps.Type, app_url: str) -> None:
    text = secret_to_type(action.env, action.totp, public=app_url) if action.env else action.text
    await _fill(targeter, action.target, text, is_secret=bool(action.env))


async def set_value(targeter: Targeter, action: steps.SetValue) -> None:
    kind = await targeter.use(action.target, _kind)
    if isinstance(action.value, bool) != (kind.get("type") == "toggle"):
        raise NotActionable(
            "true and false are for checkboxes, radio buttons and switches, which take nothing else."
        )
    if isinstance(action.value, bool):
        if kind["isRadio"] and kind["isOn"] and not action.value:
            raise NotActionable("a radio button is cleared only by choosing another.")
        if kind["isOn"] != action.value:
            await pointer.click(targeter, steps.Click(target=action.target))
            await _require_click_arrived(kind["frame"], "it")
    elif kind.get("type", "").startswith("select"):
        await select(targeter, steps.Select(target=action.target, option=str(action.value)))
    else:
        await _fill(targeter, action.target, str(action.value))


async def select(targeter: Targeter, action: steps.Select) -> None:
    reply = await targeter.use(action.target, lambda handle: handle.ask("choose", options=action.options))
    if not reply.get("isCustom"):
        return
    field = await targeter.use(action.target, _kind)
    # Once its list is open, the field may be hidden from the target's role.
    targeter = _pinning(targeter, action.target, field["id"])
    await call(field["frame"], "noteShown", [] if field["isOpen"] else action.options)
    for option in action.options:
        if not (await targeter.use(action.target, _kind))["isOpen"]:
            await pointer.click(targeter, steps.Click(target=action.target))
        target = Target(role="option", name=option)
        if not (found := await _option(targeter, field, option))["isChosen"]:
            await pointer.click(_pinning(targeter, target, found["id"]), steps.Click(target=target))
            await _require_click_arrived(field["frame"], f'"{option}"')


async def _require_click_arrived(frame: Frame, what: str) -> None:
    poll = Poll(LIST_SECONDS, every=POLL_SECONDS)
    while await _unless_gone(frame, "hasClickArrived") is False:
        if not await poll.again():
            raise NotActionable(f"a click does not reach {what}.")


async def _option(targeter: Targeter, field: Reply, name: str) -> Reply:
    """A long list may show it only once its name is typed."""
    for seconds in (LIST_SECONDS, protocol.patience()):
        poll = Poll(seconds, every=POLL_SECONDS)
        while (
            not (found := await call(field["frame"], "optionNamed", field["id"], name)) and await poll.again()
        ):
            pass
        if found:
            return dict(found)
        if field["takesText"] and seconds == LIST_SECONDS:
            await targeter.page.keyboard.press("ControlOrMeta+a")
            await _type_keys(targeter, field["frame"], name)
    raise NotActionable(f'it does not offer "{name}".')


def _pinning(targeter: Targeter, target: Target, element: str) -> Targeter:
    return replace(targeter, pinned=[Identity(element, target, target, "")])


async def was_entry_lost(page: Page) -> bool:
    """Whether the page's script arrived only after the last entry, and so has missed or undone it."""
    return any((await in_each_frame(page, lambda frame: call(frame, "wasEntryLost"))).values())


async def press(targeter: Targeter, action: steps.Press) -> None:
    if action.target:
        await targeter.use(action.target, lambda handle: handle.ask("focus"))
    try:
        await _press_key(targeter, key_named(action.key))
    except Error as error:
        if "Unknown key" in error.message:
            raise NotActionable(
                "there is no such key. Keys are named like Enter, ArrowDown or Control+a."
            ) from error
        if not is_departure(error):
            raise


async def upload(targeter: Targeter, action: steps.Upload) -> None:
    files = [_payload(Path(name), action.data) for name in action.files]
    kind = await targeter.use(action.target, _kind)
    if kind.get("type") == "file":  # Often hidden behind a styled button, so it needs no click.
        if not kind["isEnabled"]:
            raise NotActionable("it is disabled, or behind a dialog.")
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


def _payload(path: Path, content: bytes | None) -> FilePayload:
    try:
        data = path.read_bytes() if content is None else content
    except OSError as error:
        raise NotActionable(f"{path} cannot be read: {error.strerror}.") from error
    kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
    return {"name": path.name, "mimeType": kind, "buffer": data}


async def _kind(handle: Handle) -> Reply:
    return {**await call(handle.frame, "kindOf", handle.id), "frame": handle.frame}


async def _fill(targeter: Targeter, target: Target, text: str, is_secret: bool = False) -> None:
    async def prepare(handle: Handle) -> Reply:
        return {**await handle.ask("prepareTyping", text=text, isSecret=is_secret), "frame": handle.frame}

    if not (reply := await targeter.use(target, prepare)).get("needsKeys"):
        return
    keyboard = targeter.page.keyboard
    if reply["isEditor"]:
        await keyboard.press("ControlOrMeta+a")
    # A line break or a tab, as a key, would submit the form or leave the field.
    cut = max(len(text) - KEYS_TYPED, *(text.rfind(character) + 1 for character in "\n\r\t"))
    if not text:
        await keyboard.press("Delete")
    if text[:cut]:
        await keyboard.insert_text(text[:cut])
    await _type_keys(targeter, reply["frame"], text[cut:])
    await _unless_gone(reply["frame"], "endEntry")


async def _type_keys(targeter: Targeter, frame: Frame, text: str) -> None:
    """At the page's own pace, if it answers the first key with work of its own, as a mask does."""
    is_paced = True
    for place, character in enumerate(text):
        await _press_key(targeter, character)
        if is_paced:
            is_paced = bool(await _unless_gone(frame, "afterKey")) or place > 0


async def _press_key(targeter: Targeter, key: str) -> None:
    if len(key) > 1 or key.isascii():
        keyboard = targeter.page.keyboard
        await (keyboard.press(key) if len(key) > 1 else keyboard.type(key))
        return
    # Playwright knows the keys of a US keyboard alone, and sends no key events for any other.
    session = await targeter.windows.session()
    await session.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "text": key})
    await session.send("Input.dispatchKeyEvent", {"type": "keyUp", "key": key})


async def _unless_gone(frame: Frame, function: str, *arguments: object) -> object:
    """None if the action has led to another page."""
    try:
        return await call(frame, function, *arguments)
    except Error as error:
        if not is_departure(error):
            raise
        return None
