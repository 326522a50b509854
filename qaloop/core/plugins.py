"""Drivers, walkers and back ends register through entry points, the built-in ones too."""

import sys
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any, Literal

from qaloop.core.errors import UsageError

Kind = Literal["driver", "walker", "backend"]


def plugin_names(kind: Kind) -> list[str]:
    return sorted(_registered(kind, tuple(sys.path)).names)


def require_plugin(kind: Kind, name: str) -> None:
    if name not in (names := plugin_names(kind)):
        raise UsageError(f'There is no {kind} called "{name}". Choose from: {", ".join(names)}.')


def load_plugin(kind: Kind, name: str) -> Any:
    require_plugin(kind, name)
    return _registered(kind, tuple(sys.path))[name].load()


@cache
def _registered(kind: Kind, _search_path: tuple[str, ...]) -> EntryPoints:
    """Each search reads a file of every installed package."""
    return entry_points(group=f"qaloop.{kind}s")
