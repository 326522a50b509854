"""What a driver can do besides reading a tree, clicking and typing, which every driver can."""

from collections.abc import Collection
from typing import Literal, get_args

from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.errors import ActionError

Capability = Literal[
    "dom",
    "bounds",
    "screenshots",
    "sizes",
    "themes",
    "addresses",
    "keys",
    "pointer",
    "errors",
    "requests",
    "process",
]
OF_A_BROWSER: frozenset[Capability] = frozenset(get_args(Capability)) - {"process"}
WORDS: dict[Capability, str] = {
    "dom": "a DOM",
    "bounds": "the bounds of elements",
    "screenshots": "screenshots",
    "sizes": "a window that can be resized",
    "themes": "a theme that can be switched",
    "addresses": "addresses",
    "keys": "key presses",
    "pointer": "a pointer",
    "errors": "the app's uncaught errors",
    "requests": "the app's requests",
    "process": "an app that qaloop started as a process of its own",
}


class Unable(ActionError):
    """The driver, or this app, does not support the step. No retry and no other target would help."""


def lacking(has: Collection[Capability], needs: Collection[Capability]) -> str:
    """Describes the needed capabilities that are missing. Empty if none is."""
    return " and ".join(words for each, words in WORDS.items() if each in needs and each not in has)


def require(has: Collection[Capability], who: object, *needs: Capability) -> None:
    if words := lacking(has, needs):
        raise Unable(f"{who}: that needs {words}, which this app's driver does not offer.")


def within_means(wanted: Condition, has: Collection[Capability]) -> Condition:
    """That condition, with the default size or theme where the driver cannot change it."""
    size = {} if "sizes" in has else {"width": DESKTOP.width, "height": DESKTOP.height}
    return wanted.model_copy(update={**size, **({} if "themes" in has else {"theme": DESKTOP.theme})})
