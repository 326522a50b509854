"""The walks of one sweep: what each walker saw at each condition."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from qaloop.core.conditions import Condition
from qaloop.walkers.in_page import PageCheck, run_checks
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker
from qaloop.walkers.trees.check import TreeCheck


class Bug(NamedTuple):
    walker: str
    kind: str
    template: str


@dataclass
class Look:
    walkers: set[str] = field(default_factory=set)
    faults: dict[Bug, Fault] = field(default_factory=dict)
    traces: set[Bug] = field(default_factory=set)
    sides: dict[tuple[str, str], bool] = field(default_factory=dict)


class Looks:
    def __init__(self, screen: Screen, on_condition: Callable[[Condition], None]) -> None:
        self.at: dict[Condition, Look] = {}
        self.examined: Counter[str] = Counter()
        self._screen = screen
        self._on_condition = on_condition

    async def move_to(self, condition: Condition) -> None:
        if condition != self._screen.driver.condition:
            await self._screen.driver.set_condition(condition)

    async def glance(self, condition: Condition, walkers: Sequence[Walker]) -> None:
        """Notes which faults are there, each with its first culprit. No walker is asked twice."""
        done = self.at[condition].walkers if condition in self.at else set()
        if new := [walker for walker in walkers if walker.name not in done]:
            self._note(condition, new, await self._walk(condition, new, is_brief=True))

    async def study(self, condition: Condition, walkers: Sequence[Walker]) -> dict[Bug, Fault]:
        """The faults with all their culprits."""
        walks = await self._walk(condition, walkers, is_brief=False)
        return _by_bug(walkers, walks)

    def _note(self, condition: Condition, walkers: Sequence[Walker], walks: Sequence[Walk]) -> None:
        look = self.at.setdefault(condition, Look())
        look.faults |= _by_bug(walkers, walks)
        for walker, walk in zip(walkers, walks, strict=True):
            look.walkers.add(walker.name)
            look.traces |= {Bug(walker.name, *trace) for trace in walk.traces}
            look.sides |= {(walker.name, thing): side for thing, side in walk.sides.items()}
            self.examined[walker.name] = max(self.examined[walker.name], walk.examined)

    async def _walk(self, condition: Condition, walkers: Sequence[Walker], is_brief: bool) -> list[Walk]:
        self._on_condition(condition)
        await self.move_to(condition)
        quick = replace(self._screen, names_culprits=False)
        if any(isinstance(walker.walk, TreeCheck) for walker in walkers):
            quick = replace(quick, tree=await quick.driver.tree())
        checks = {walker.name: walker.walk for walker in walkers if isinstance(walker.walk, PageCheck)}
        walks = dict(zip(checks, await run_checks(quick, list(checks.values()), is_brief), strict=True))
        for walker in walkers:
            if walker.name not in walks:
                walks[walker.name] = await walker.walk(quick if is_swept(walker) else self._screen)
        return [walks[walker.name] for walker in walkers]


def is_swept(walker: Walker) -> bool:
    """Whether it runs at every width."""
    return walker.varies_with_size and not walker.is_costly


def _by_bug(walkers: Sequence[Walker], walks: Sequence[Walk]) -> dict[Bug, Fault]:
    return {
        Bug(walker.name, fault.kind, fault.template): fault
        for walker, walk in zip(walkers, walks, strict=True)
        for fault in walk.faults
    }
