"""A sequence: moves that are made one after another, with no clean start between them."""

import hashlib
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from qaloop.core.flow import Flow
from qaloop.core.record import Record
from qaloop.core.steps import Action, As, Gesture, LoadState, OpenMail

MOST_MOVES = 200
"""Of one sequence."""


class SequenceStep(Record):
    action: Annotated[Action, Field(discriminator="do")]
    url: str = ""
    """Where it was made. That page is opened first if the steps before it no longer lead there."""
    template: str = ""
    """Finds a copy of its target, once that very element is renamed or gone."""
    had_effect: bool = True
    """One that was seen to change nothing is the first to go when a sequence is shortened."""


Steps = tuple[SequenceStep, ...]


class KeptSequence(Record):
    key: str
    steps: Steps
    night: int | None = None
    """The last that played it. None for a seed that no night has played."""
    reached: tuple[str, ...] = ()
    """What it was the first to reach on that night."""
    worth: int = 0
    """The least worthy are dropped when the corpus is full."""
    last_page_at: int = 0
    """The place of the first step on its last page. Often the steps from there on are enough."""
    is_shortened: bool = False


def key_of(steps: Steps) -> str:
    actions = "\n".join(step.action.model_dump_json() for step in steps)
    return hashlib.sha256(actions.encode()).hexdigest()[:16]


def steps_of(flow: Flow) -> Steps:
    gestures = (step for step in flow.steps if isinstance(step, Gesture | As | OpenMail))
    return tuple(SequenceStep(action=step) for step in gestures if may_be_kept(step))[:MOST_MOVES]


def may_be_kept(action: Action) -> bool:
    """Not if it brings in a secret or a file: a changed sequence could enter that anywhere.

    Nor if it troubles the network, since walkers would take that for the app's fault.
    """
    reads_a_file = getattr(action, "content", "") is None or isinstance(action, LoadState)
    return not (reads_a_file or getattr(action, "env", None) or getattr(action, "network", None))


def seeds_from(flows: Iterable[Flow]) -> list[KeptSequence]:
    every = (steps_of(flow) for flow in flows)
    return [KeptSequence(key=key_of(steps), steps=steps, worth=1) for steps in every if len(steps) > 1]
