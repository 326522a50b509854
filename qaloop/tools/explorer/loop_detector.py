"""Notices an explorer that is getting nowhere."""

from collections import Counter
from collections.abc import Hashable

from qaloop.core.nodes import Node
from qaloop.core.tools import Answer

REPEATS = 3
"""Twice is a check. The third time tells nothing new."""
TOLD_EVERY = 10
"""Calls in a row that show nothing new. Going back over known screens to a fault takes fewer."""
ENDED_AT = 30


def likeness(node: Node) -> int:
    """The same for two trees that read the same."""
    return hash((node.role, node.name, node.value, node.states, *map(likeness, node.children)))


class LoopDetector:
    def __init__(self) -> None:
        self._seen: set[Hashable] = set()
        self._stale: Counter[Hashable] = Counter()
        """The calls since the app last showed something new."""

    def remark_on(self, call: Hashable, state: Hashable) -> Answer | None:
        """`state` is what the app shows after the call."""
        if state not in self._seen:
            self._seen.add(state)
            self._stale.clear()
            return None
        self._stale[call, state] += 1
        if (calls := self._stale.total()) >= ENDED_AT:
            return Answer(f"It went in circles: {calls} calls in a row showed nothing new.", ends_round=True)
        if self._stale[call, state] == REPEATS:
            why = f"You have done this {REPEATS} times, with the same result."
        elif calls % TOLD_EVERY == 0:
            why = f"Your last {calls} calls showed nothing new."
        else:
            return None
        return Answer(f"You are going in circles. {why} Report the fault, try something else, or finish.")
