"""How the replay of a named flow went."""

from dataclasses import dataclass
from typing import Any

from qaloop.core.flow import Flow
from qaloop.core.text import printable
from qaloop.engine.recording import Shot
from qaloop.engine.trace import Answered, Verdict


@dataclass(frozen=True)
class Replayed:
    source: str
    """The flow's file, or its ticket."""
    flow: Flow
    verdict: Verdict
    seconds: float
    shots: tuple[Shot, ...] = ()
    video: bytes | None = None
    cards: tuple[Answered, ...] = ()

    @property
    def explanation(self) -> str:
        return self.verdict.explained(self.flow.steps)

    def public(self) -> dict[str, Any]:
        """The keys of `--json` output."""
        return {
            "name": self.flow.name,
            "source": self.source,
            "result": self.verdict.result,
            "step": self.verdict.step,
            "observed": printable(self.verdict.observed),
            "seconds": round(self.seconds, 3),
            "cards": [
                {"card": each.card, "answer": each.answer, "reason": each.reason} for each in self.cards
            ],
        }
