"""A browser context for each user. Those who do not act keep their pages open, as people would."""

from contextlib import suppress

from playwright.async_api import Browser, BrowserContext, Error, HttpCredentials

from qaloop.core.conditions import Condition
from qaloop.core.urls import origin_of
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.timeouts import TimedCalls

FIRST = ""


class Profiles:
    """The driver holds the one in use, and hands it in for another."""

    def __init__(self) -> None:
        self.name = FIRST
        """Of the one in use."""
        self._waiting: dict[str, TimedCalls] = {}

    def swap(self, in_use: TimedCalls, name: str) -> TimedCalls | None:
        """None if that profile has yet to be opened."""
        self._waiting[self.name], self.name = in_use, name
        return self._waiting.pop(name, None)

    async def close_all_but_the_first(self, in_use: TimedCalls | None) -> TimedCalls | None:
        """Gives the first, which is then the one in use."""
        profiles = self._waiting | ({self.name: in_use} if in_use else {})
        first, self.name, self._waiting = profiles.pop(FIRST, None), FIRST, {}
        for profile in profiles.values():
            with suppress(Error):
                await profile.windows.context.close()
        return first


async def new_context(browser: Browser, condition: Condition, settings: DriverSettings) -> BrowserContext:
    return await browser.new_context(
        viewport={"width": condition.width, "height": condition.height},
        color_scheme=condition.theme,
        locale=condition.locale,
        timezone_id=condition.timezone,
        permissions=["clipboard-read", "clipboard-write"],  # Or each Copy button would throw.
        is_mobile=condition.device == "phone",
        has_touch=condition.device == "phone",
        http_credentials=_credentials(settings),
    )


def _credentials(settings: DriverSettings) -> HttpCredentials | None:
    if not (given := settings.app and settings.app.credentials()):
        return None
    return {"username": given[0], "password": given[1], "origin": origin_of(settings.url)}
