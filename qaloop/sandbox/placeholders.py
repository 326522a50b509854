"""Filling in placeholders such as `{port}` and `{data}`. Other braces belong to the shell, and stay."""

import re
import shlex
from collections.abc import Mapping, Sequence

_PLACEHOLDER = re.compile(r"(?<!\$)\{([\w.-]+)\}")
_QUOTING = re.compile(rf"""\\.|['"]|{_PLACEHOLDER.pattern}""", re.S)


def fill(text: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text)


def fill_command(command: str, values: Mapping[str, str | Sequence[str]]) -> str:
    """Fills a shell command, quoting each value whether its placeholder is bare or in quotes.

    A list gives several words.
    """
    open_quote = ""

    def replace(match: re.Match[str]) -> str:
        nonlocal open_quote
        if match[0] in ("'", '"') and open_quote in ("", match[0]):
            open_quote = "" if open_quote else match[0]
        if (value := values.get(match[1] or "")) is None:
            return match[0]
        words = shlex.join([value] if isinstance(value, str) else value)
        return words if words == value else f"{open_quote}{words}{open_quote}"

    return _QUOTING.sub(replace, command)
