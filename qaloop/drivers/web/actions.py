"""Which code carries out which action."""

from collections.abc import Callable
from urllib.parse import urljoin

from qaloop.core import steps
from qaloop.core.errors import ActionError, NotActionable
from qaloop.core.secrets import with_secrets
from qaloop.drivers.web import fields, navigation, pointer
from qaloop.drivers.web.targeting import Targeter


async def act(targeter: Targeter, action: steps.Gesture, app_url: str, allows: Callable[[str], bool]) -> None:
    try:
        match action:
            case steps.Goto():
                await navigation.goto(targeter.windows, _address(action.url, app_url, allows), allows)
            case steps.Reload():
                await navigation.reload(targeter.windows)
            case steps.Back():
                await navigation.back(targeter.windows)
            case steps.CloseWindow():
                await navigation.close_window(targeter.windows)
            case steps.Hover():
                await pointer.hover(targeter, action)
            case steps.Pointing():
                await pointer.click(targeter, action)
            case steps.Drag():
                await pointer.drag(targeter, action)
            case steps.Scroll():
                await pointer.scroll(targeter, action)
            case steps.Type():
                await fields.type_text(targeter, action, app_url)
            case steps.SetValue():
                await fields.set_value(targeter, action)
            case steps.Select():
                await fields.select(targeter, action)
            case steps.Press():
                await fields.press(targeter, action)
            case steps.Upload():
                await fields.upload(targeter, action)
    except NotActionable as error:
        raise type(error)(f"{action}: {error}") from error


def _address(written: str, app_url: str, allows: Callable[[str], bool]) -> str:
    try:
        url = urljoin(app_url, written)
        is_allowed = allows(url)
    except ValueError as error:
        raise NotActionable(f"that is not an address ({error}).") from error
    # The browser reads a backslash as a slash, and so would see another host than was judged.
    if not is_allowed or "\\" in url.split("/")[2]:
        raise ActionError(f"{url} is outside the app. To allow it, add its origin to app.origins.")
    return with_secrets(url) if url.startswith(urljoin(app_url, "/")) else url  # No other origin gets one.
