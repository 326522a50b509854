"""Drivers, walkers and back ends register through entry points, the built-in ones too."""

from importlib.metadata import entry_points
from typing import Any, Literal

from qaloop.core.errors import UsageError

Kind = Literal["driver", "walker", "backend"]


def plugin_names(kind: Kind) -> list[str]:
    return sorted(entry_points(group=f"qaloop.{kind}s").names)


def require_plugin(kind: Kind, name: str) -> None:
    if name not in (names := plugin_names(kind)):
        raise UsageError(f'There is no {kind} called "{name}". Choose from: {", ".join(names)}.')


def load_plugin(kind: Kind, name: str) -> Any:
    require_plugin(kind, name)
    return entry_points(group=f"qaloop.{kind}s")[name].load()
