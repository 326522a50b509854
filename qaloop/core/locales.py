"""A locale as people write it in a flow, a persona or the config."""

import re
from typing import Annotated

from pydantic import BeforeValidator

_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*")


def _as_a_tag(given: object) -> str:
    """A browser takes any word, and the app's own calls to `Intl` then throw."""
    if isinstance(given, bool):  # YAML reads Norwegian's `no` so.
        raise ValueError(f"it was read as {str(given).lower()}. Put the language tag in quotes")
    if not _TAG.fullmatch(tag := str(given).replace("_", "-")):
        raise ValueError(f'"{given}" is not a language tag. Write it like de or de-DE')
    return tag


Locale = Annotated[str, BeforeValidator(_as_a_tag)]
