"""The keyboard shortcuts that a page names."""

import re
from pathlib import Path

from qaloop.drivers.keys import SPELLINGS, key_named
from qaloop.drivers.protocol import Driver, Scriptable
from qaloop.screens.view import View

SCRIPT = Path(__file__).with_suffix(".js")
MOST_SHORTCUTS = 40
_HELD = r"(?:(?:ctrl|control|cmd|alt|option|shift) ?[+-] ?)"
_KEY = rf"(?:(?:{'|'.join(sorted(SPELLINGS, key=len, reverse=True))}|[a-z0-9])\b|[/?.,\[\]])"
_WHOLE = re.compile(rf"{_HELD}*{_KEY}", re.I)
_IN_TEXT = re.compile(rf"\b{_HELD}+{_KEY}|(?<=\bpress ){_KEY}|(?<=\bpress [\"'“]){_KEY}", re.I)


async def shortcuts_on(driver: Driver, view: View) -> list[str]:
    frames = await driver.evaluate(SCRIPT) if isinstance(driver, Scriptable) else []
    texts = [text for spot in view.spots for text in (spot.node.name, spot.node.value) if text]
    texts += [text for frame in frames for text in frame["texts"]]
    named = [_in_words(key) for frame in frames for key in frame["keys"]]
    written = [*filter(_WHOLE.fullmatch, named), *_IN_TEXT.findall(_in_words("\n".join(texts)))]
    return list(dict.fromkeys(map(_key, written)))[:MOST_SHORTCUTS]


def _in_words(text: str) -> str:
    """The browser is no Mac's, so a page that knows both listens for Control."""
    return re.sub(r"⌘ ?\+?|\b(?:cmd|meta)\+", "ctrl+", text, flags=re.I).replace("⇧", "shift+")


def _key(written: str) -> str:
    joined = re.sub(r"(?<=\w) ?[+-] ?(?=.)", "+", written)
    return key_named(joined.lower() if len(joined) == 1 else joined)
