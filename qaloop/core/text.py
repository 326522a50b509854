"""Making text from apps and models fit to store and show."""

import re

from qaloop.core.secrets import without_secrets

_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Without lone surrogates, which break JSON and SQLite, codes that a terminal obeys, or secrets."""
    return _TERMINAL_CODES.sub("", without_secrets(text).encode(errors="replace").decode())


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def shortened(text: str, limit: int) -> str:
    """Keeps both ends, since a log tells most there."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - limit} characters left out]\n{text[-half:]}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
