"""A browser's cookies and local storage after a login, in the format of Playwright's `storageState`."""

import re
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from qaloop.core.documents import load_document, parse_json
from qaloop.core.record import Record
from qaloop.core.secrets import keep_secret

SHORTEST_SECRET = 16
"""A shorter value is a setting, such as a language, and masking it would garble the app's own words."""
_TOKEN = re.compile(r"(?=[\w.~+-]*\d)[\w.~+-]{32,}")
"""One value may hold several, as JSON."""


class Entry(Record):
    model_config = ConfigDict(extra="allow")

    name: str
    value: str


class Origin(Record):
    model_config = ConfigDict(extra="ignore")

    origin: str
    storage: tuple[Entry, ...] = Field((), alias="localStorage")


class BrowserState(Record):
    model_config = ConfigDict(extra="ignore")

    cookies: tuple[Entry, ...]
    origins: tuple[Origin, ...] = ()

    def for_playwright(self) -> Any:
        return self.model_dump(mode="json", by_alias=True)


def load_browser_state(path: Path) -> BrowserState:
    """Its values are secrets from then on."""
    state = load_document(path, parse_json, BrowserState)
    for entry in (*state.cookies, *(each for origin in state.origins for each in origin.storage)):
        if len(entry.value) >= SHORTEST_SECRET:
            for secret in (entry.value, *_TOKEN.findall(entry.value)):
                keep_secret(secret)
    return state
