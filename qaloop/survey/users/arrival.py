"""A screen at which the survey has arrived, and the moves that are offered from it."""

from dataclasses import dataclass
from typing import Any

from qaloop.core.flow import Flow
from qaloop.core.map import Move, MoveKind
from qaloop.core.steps import AnyStep, Type
from qaloop.screens.values import is_a_mark
from qaloop.screens.view import View, digest
from qaloop.survey.offers import NEW_PLACE, RANK_OF_DISTANCE


@dataclass(frozen=True)
class Arrival:
    view: View
    route: Flow
    screen: str
    by: Move | None
    has_changed_things: bool

    def move(self, kind: MoveKind, key: str, label: str, **fields: Any) -> Move:
        return move_from(
            self.screen,
            self.by.distance if self.by else 0,
            kind,
            key,
            label,
            **{"route": self.route} | fields,
        )


def move_from(screen: str, distance: float, kind: MoveKind, key: str, label: str, **fields: Any) -> Move:
    usual = {"rank": NEW_PLACE + round(RANK_OF_DISTANCE * distance), "queue": "wide", "distance": distance}
    named = {"key": digest([kind, key]), "kind": kind, "label": label, "screen": screen}
    return Move.model_validate(named | usual | fields)


def then(route: Flow, *steps: AnyStep) -> Flow:
    return route.model_copy(update={"steps": (*route.steps, *steps)})


def marks_in(route: Flow) -> list[str]:
    return [step.text for step in route.steps if isinstance(step, Type) and is_a_mark(step.text)]
