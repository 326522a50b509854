"""The walkers that are installed."""

from qaloop.core.plugins import load_plugin, plugin_names
from qaloop.walkers.protocol import Walker


def walker_named(name: str) -> Walker:
    walker: Walker = load_plugin("walker", name)
    return walker


def all_walkers() -> list[Walker]:
    return [walker_named(name) for name in plugin_names("walker")]
