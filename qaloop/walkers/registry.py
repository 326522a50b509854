"""The walkers that are installed, and a project's own."""

from qaloop.core.config import WalkersConfig
from qaloop.core.config.walkers import ACCESS_CHECKS, DATA_CHECKS
from qaloop.core.errors import UsageError
from qaloop.core.plugins import load_plugin, plugin_names
from qaloop.core.project import Project
from qaloop.walkers.own import walkers_in
from qaloop.walkers.protocol import Walker

OWN = "qa/walkers"


def walker_named(name: str, project: Project | None = None) -> Walker:
    """A project's own walker takes the place of a built-in one of the same name."""
    if own := _own(project).get(name):
        return own
    walker: Walker = load_plugin("walker", name)
    return walker


def all_walkers(project: Project | None = None) -> list[Walker]:
    """Those that only look, and so leave the screen as they found it."""
    return [walker for walker in _wanted(project) if not walker.acts]


def quick_walkers(project: Project | None = None) -> list[Walker]:
    """Those that are cheap enough to follow every move."""
    return [w for w in all_walkers(project) if not (w.varies_with_size or w.varies_with_theme or w.is_costly)]


def acting_walkers(project: Project | None = None) -> list[Walker]:
    """Those that use the screen."""
    return [walker for walker in _wanted(project) if walker.acts and not walker.follows_steps]


def step_walkers(project: Project | None = None) -> list[Walker]:
    """Those that judge what the last action did to the app."""
    return [walker for walker in _wanted(project) if walker.follows_steps]


def _wanted(project: Project | None) -> list[Walker]:
    walkers = {name: walker_named(name) for name in plugin_names("walker")} | _own(project)
    config = project.config.walkers if project else WalkersConfig()
    known = (*walkers, *DATA_CHECKS, *ACCESS_CHECKS)
    if unknown := [rule.walker for rule in config.silence if rule.walker not in known]:
        raise UsageError(
            f'walkers.silence names "{unknown[0]}". The walkers are: {", ".join(walkers)}. '
            f"The data checks are: {', '.join(DATA_CHECKS)}. "
            f"The access checks are: {', '.join(ACCESS_CHECKS)}."
        )
    off = config.silenced
    return [walker for name, walker in walkers.items() if name not in off and walker.is_wanted(config)]


def _own(project: Project | None) -> dict[str, Walker]:
    return {walker.name: walker for walker in walkers_in(project.given / OWN)} if project else {}
