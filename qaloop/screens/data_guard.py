"""What qaloop may do, unasked, to data that a clean start cannot restore.

It fails closed: a write goes out only if the page, the control and the request all look harmless.
"""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

from qaloop.core.errors import UnsafeAction, WriteBlocked
from qaloop.drivers.protocol import Driver, Guardable, Scriptable
from qaloop.drivers.writes import Write, WriteGuard
from qaloop.screens.controls import Control
from qaloop.screens.spots import FIELDS, TOGGLES, Spot
from qaloop.screens.view import View, read_view
from qaloop.screens.words import destroys, is_harmless, is_in_known_language, is_secret, leaves

LONGEST_BODY = 20_000
_FACTS = Path(__file__).with_suffix(".js")


async def is_language_known(driver: Driver) -> bool:
    """Whether qaloop can tell from the current page's words what its controls do."""
    return _is_language_known(await read_view(driver), await _facts(driver, ()))


@asynccontextmanager
async def guarded(driver: Driver, can_undo: bool, controls: Sequence[Control] = ()) -> AsyncIterator[None]:
    """For using these controls: one, or a form's fields and button. With none, nothing may write.

    Raises `UnsafeAction`, at once or from the step that was stopped. Make no clean start inside it.
    """
    if can_undo:
        yield
        return
    facts = await _facts(driver, controls)
    if any(frame["usesSecret"] for frame in facts) or any(map(_is_named_unsafe, controls)):
        raise UnsafeAction(f"Using {controls[-1]} might destroy data or end the login.")
    may_write = _are_harmless(controls) and _may_page_write(await read_view(driver), facts)
    with _limited(driver, may_write):
        yield


@asynccontextmanager
async def guarded_call(driver: Driver, can_undo: bool, name: str) -> AsyncIterator[None]:
    """The same for calling a page's tool, or sending a form whose button has that name."""
    if can_undo:
        yield
        return
    view, facts = await read_view(driver), await _facts(driver, ())
    with _limited(driver, is_harmless(name, has_fields=True) and _may_page_write(view, facts)):
        yield


@contextmanager
def _limited(driver: Driver, may_write: bool) -> Iterator[None]:
    if isinstance(driver, Guardable):
        guard = driver.guard = WriteGuard(_is_no_deletion if may_write else None)
        try:
            yield
        finally:
            guard.is_over = True
        guard.raise_if_stopped()
    elif may_write or not driver.writes_allowed:
        yield
    else:
        driver.writes_allowed = False
        try:
            yield
        except WriteBlocked as error:
            raise UnsafeAction("That might destroy data, and this driver cannot tell.") from error
        finally:
            driver.writes_allowed = True


def _is_no_deletion(write: Write) -> bool:
    """The body may name the action, as in `action=delete` or a GraphQL mutation."""
    text = f"{write.path} {write.body[:LONGEST_BODY]}"
    return not (write.method == "DELETE" or destroys("", text) or leaves("", write.path))


def _is_named_unsafe(control: Control) -> bool:
    name = control.name
    return is_secret(name) if control.node.role in FIELDS else destroys(name) or leaves(name)


def _are_harmless(controls: Sequence[Control]) -> bool:
    """A list's option may be a command, so choosing one needs a text field or a button that says more."""
    fields = [each for each in controls if each.node.role in FIELDS]
    named = [each for each in controls if each.node.role not in FIELDS | TOGGLES | {"tab"}]
    if named:
        return all(is_harmless(each.name, bool(fields)) for each in named)
    return any(each.node.role not in ("combobox", "listbox") for each in controls)


def _may_page_write(view: View, facts: list[Any]) -> bool:
    return _is_language_known(view, facts) and not (
        _asks_to_confirm(view) or any(frame["maySendSecret"] for frame in facts)
    )


def _asks_to_confirm(view: View) -> bool:
    """An alert dialog, a dialog with nothing to fill in, or a dialog or heading that speaks of deleting."""
    dialog = [spot for spot in view.spots if spot.is_in_dialog]
    texts = (spot.name for spot in dialog if not spot.is_control)
    return (
        any(spot.node.role == "alertdialog" for spot in view.spots)
        or (bool(dialog) and not any(spot.node.role in FIELDS for spot in dialog))
        or any(map(destroys, (*view.headings, *texts)))
    )


def _is_language_known(view: View, facts: list[Any]) -> bool:
    text = " ".join(spot.name for spot in view.spots if _is_apps_own_text(spot))
    declared = {frame["language"] for frame in facts} - {""}
    return all(is_in_known_language(text, language) for language in declared or [""])


def _is_apps_own_text(spot: Spot) -> bool:
    """A row's text is data, which may be in any language."""
    return not spot.is_in_row or spot.node.role in ("button", "columnheader")


async def _facts(driver: Driver, controls: Sequence[Control]) -> list[Any]:
    """One for each frame."""
    refs = [each.node.ref for each in controls if each.node.ref]
    return await driver.evaluate(_FACTS, refs) if isinstance(driver, Scriptable) else []
