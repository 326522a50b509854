"""How a back end's ending becomes its round's."""

from qaloop.agents.protocol import Ending
from qaloop.core.durations import LONGEST
from qaloop.core.events import RoundEnded
from qaloop.core.nights import Outcome
from qaloop.core.record import now
from qaloop.core.text import one_line


def round_ended(ending: Ending, when_finished: Outcome) -> RoundEnded:
    outcomes: dict[str, Outcome] = {"finished": when_finished, "gave-up": "failed"}
    is_spent = ending.reason == "out-of-budget"
    return RoundEnded(
        outcome=outcomes.get(ending.reason, "cut"),
        summary=one_line(ending.detail, 500),
        is_final=is_spent,
        is_out_of_budget=is_spent,
        model_resumes=now() + LONGEST if is_spent else ending.resumes,
    )
