"""New sequences from kept ones."""

import re
from random import Random

from qaloop.core.sequences import MOST_MOVES, SequenceStep, Steps
from qaloop.core.steps import Type

LONGEST_STRETCH = 6


def repeated(steps: Steps, rng: Random) -> Steps:
    """A stretch of it, most often its end, is made several times."""
    end = rng.choice([len(steps), rng.randint(1, len(steps))])
    stretch = steps[max(0, end - rng.randint(1, LONGEST_STRETCH)) : end]
    again = [step for turn in range(rng.choice([1, 2, 4])) for step in varied(stretch, turn)]
    return (*steps[:end], *again, *steps[end:])[:MOST_MOVES]


def cut(steps: Steps, rng: Random) -> Steps:
    start = rng.randrange(len(steps))
    return (*steps[:start], *steps[start + rng.randint(1, LONGEST_STRETCH) :]) or steps


def spliced(steps: Steps, other: Steps, rng: Random) -> Steps:
    """The start of one, most often all of it, and then the end of the other."""
    end = rng.choice([len(steps), len(steps), rng.randint(1, len(steps))])
    return (*steps[:end], *other[rng.randrange(len(other)) :])[:MOST_MOVES]


def varied(steps: Steps, turn: int) -> Steps:
    """With other names, since an app may refuse a second record with the same one."""
    return tuple(_varied(step, turn) for step in steps)


def _varied(step: SequenceStep, turn: int) -> SequenceStep:
    if not isinstance(step.action, Type) or "://" in step.action.text:
        return step
    text = re.sub(r"^[^\W\d]\w*", rf"\g<0>{turn + 2}", step.action.text)
    return step.model_copy(update={"action": step.action.model_copy(update={"text": text})})
