"""Who explores what, and under which condition: always that which has had the least attention."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from qaloop.core.conditions import STANDARD, Condition
from qaloop.core.personas import Exploration, Persona
from qaloop.rounds.exploring.charters import WHOLE_APP, Charter

FIRST_PERSONA = "novice"
"""It has no limits, so it gets furthest in an app that nobody has explored."""


@dataclass(frozen=True)
class Assignment:
    persona: Persona
    condition: Condition
    charter: Charter


def assign(
    personas: Sequence[Persona], charters: Sequence[Charter], earlier: Sequence[Exploration]
) -> Assignment:
    """`earlier` has the oldest first. Within a kind, `charters` has the most pressing first."""
    charter = _charter(charters, earlier)
    here = Counter(each.persona for each in earlier if each.subject == charter.subject)
    last_turn = {each.persona: turn for turn, each in enumerate(earlier)}
    persona = min(
        personas, key=lambda each: (here[each.name], last_turn.get(each.name, -1), each.name != FIRST_PERSONA)
    )
    own = Counter(each.condition for each in earlier if each.persona == persona.name)
    anyones = Counter(each.condition for each in earlier)
    condition = min(map(persona.applied_to, STANDARD), key=lambda each: (own[each], anyones[each]))
    return Assignment(persona, condition, charter)


def _charter(charters: Sequence[Charter], earlier: Sequence[Exploration]) -> Charter:
    """The kinds take turns. A commit or a rule is handed out once; the others come round again."""
    given = Counter(each.subject for each in earlier)
    last_turn = {each.subject.partition(" ")[0]: turn for turn, each in enumerate(earlier)}
    open_ones = [each for each in charters if each.kind not in ("commit", "rule") or not given[each.subject]]
    return min(
        open_ones, key=lambda each: (last_turn.get(each.kind, -1), given[each.subject]), default=WHOLE_APP
    )
