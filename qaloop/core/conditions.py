"""The circumstances under which a screen is seen."""

from typing import Literal

from pydantic import Field

from qaloop.core.record import Record

Theme = Literal["light", "dark"]
Hardship = Literal["blocked-storage", "weak-gpu"]
Device = Literal["phone"]


class Condition(Record):
    width: int = 1280
    height: int = 800
    theme: Theme = "light"
    locale: str = "en-US"
    hardship: Hardship | None = None
    device: Device | None = None
    """A phone has touch, no hover, and a mobile viewport. A narrow window on a desktop has none of that."""
    timezone: str | None = Field(None, exclude_if=lambda zone: zone is None)
    """Such as Asia/Tokyo. Without one, the browser has the machine's."""

    def __str__(self) -> str:
        size = f"{self.width}×{self.height}"
        return " ".join(filter(None, (size, self.theme, self.device, self.hardship, self.timezone)))


DESKTOP = Condition()
PHONE = Condition(width=390, height=844)
THEMES: tuple[Theme, ...] = ("light", "dark")
STANDARD = tuple(
    Condition(width=width, height=height, theme=theme)
    for theme in THEMES
    for width, height in ((1280, 800), (1280, 500), (390, 844))
)
