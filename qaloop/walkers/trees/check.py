"""A walk over a tree. It finds the same suspects as a check in the page, and so has the same wording."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.core.urls import without_ids
from qaloop.drivers.capabilities import Capability
from qaloop.drivers.protocol import Identity
from qaloop.walkers.in_page import Suspect, Word, faults_of, named
from qaloop.walkers.protocol import Screen, Walk
from qaloop.walkers.trees.parts import Part, parts_of


@dataclass(frozen=True)
class TreeCheck:
    find: Callable[[list[Part]], Iterable[Suspect]]
    word: Word
    needs: tuple[Capability, ...] = ("bounds",)
    measures_the_window: bool = False

    async def __call__(self, screen: Screen) -> Walk:
        parts = parts_of(screen.tree or await screen.driver.tree())
        examined = list(filter(self._can_judge, parts))
        by_ref = {each.node.ref: each for each in parts}
        faults = []
        for fault in await faults_of(
            replace(screen, names_culprits=False), list(self.find(examined)), self.word
        ):
            fault = replace(fault, culprits=tuple(_roughly(by_ref[each.id]) for each in fault.culprits))
            with suppress(ActionError):
                faults.append(await named(screen.driver, fault) if screen.names_culprits else fault)
        unsure = frozenset(each.node.ref or "" for each in parts if each not in examined)
        return Walk(len(examined), tuple(faults), unsure)

    def _can_judge(self, part: Part) -> bool:
        if self.measures_the_window and not part.above[0].bounds:
            return False
        return bool(part.node.bounds) or "bounds" not in self.needs


def suspect(
    part: Part, kind: str, template: str = "", neighbour: str = "", others: Sequence[Part] = (), **facts: Any
) -> Suspect:
    return Suspect(
        kind=kind,
        template=without_ids(template or part.template),
        id=part.node.ref or "",
        path="*",
        noun=part.noun,
        text=part.words,
        place=f'"{one_line(part.place, 30)}" {part.layer.role if part.layer.name == part.place else "area"}'
        * bool(part.place),
        neighbour=neighbour,
        others=[each.node.ref or "" for each in others],
        facts={"isControl": part.is_control, **facts},
    )


def _roughly(part: Part) -> Identity:
    node, words = part.node, one_line(part.words, 80) or None
    label = Target(role=node.role, name=words) if node.name else Target(role=node.role, text=words)
    return Identity(node.ref or "", label, label, part.template)
