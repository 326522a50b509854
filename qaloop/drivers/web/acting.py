"""Which code carries out which action."""

from collections.abc import Callable
from urllib.parse import urljoin

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.secrets import with_secrets
from qaloop.drivers.web import fields, navigating, pointer
from qaloop.drivers.web.hands import Hands, Hindered


async def act(hands: Hands, action: steps.Gesture, app_url: str, allows: Callable[[str], bool]) -> None:
    try:
        match action:
            case steps.Goto():
                await navigating.goto(hands.windows, _address(action.url, app_url, allows), allows)
            case steps.Reload():
                await navigating.reload(hands.windows)
            case steps.Back():
                await navigating.back(hands.windows)
            case steps.CloseWindow():
                await navigating.close_window(hands.windows)
            case steps.Hover():
                await pointer.hover(hands, action)
            case steps.Pointing():
                await pointer.click(hands, action)
            case steps.Drag():
                await pointer.drag(hands, action)
            case steps.Scroll():
                await pointer.scroll(hands, action)
            case steps.Type():
                await fields.type_text(hands, action, app_url)
            case steps.SetValue():
                await fields.set_value(hands, action)
            case steps.Select():
                await fields.select(hands, action)
            case steps.Press():
                await fields.press(hands, action)
            case steps.Upload():
                await fields.upload(hands, action)
    except Hindered as error:
        raise ActionError(f"{action}: {error}") from error


def _address(written: str, app_url: str, allows: Callable[[str], bool]) -> str:
    try:
        url = urljoin(app_url, written)
        is_allowed = allows(url)
    except ValueError as error:
        raise Hindered(f"that is not an address ({error}).") from error
    # The browser reads a backslash as a slash, and so would see another host than was judged.
    if not is_allowed or "\\" in url.split("/")[2]:
        raise ActionError(f"{url} is outside the app. To allow it, add its origin to app.origins.")
    return with_secrets(url)
