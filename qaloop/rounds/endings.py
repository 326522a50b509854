"""How a back end's ending becomes its round's."""

from qaloop.agents.protocol import Ending
from qaloop.core.events import RoundEnded
from qaloop.core.nights import Outcome
from qaloop.core.text import one_line


def round_ended(ending: Ending, when_finished: Outcome) -> RoundEnded:
    outcomes: dict[str, Outcome] = {"finished": when_finished, "gave-up": "failed"}
    outcome = outcomes.get(ending.reason, "cut")
    return RoundEnded(outcome=outcome, summary=one_line(ending.detail, 500), is_final=outcome == "cut")
