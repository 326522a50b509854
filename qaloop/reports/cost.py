"""What a night's models cost, as far as qaloop could see it."""

from collections.abc import Sequence
from dataclasses import dataclass

from qaloop.core.events import ModelReplied, ToolCalled
from qaloop.core.text import counted
from qaloop.tracker.tracker import Tracker


@dataclass(frozen=True)
class Cost:
    calls: int
    tokens: int
    usd: float
    covered_usd: float
    """What a subscription covered, at list prices."""
    is_known: bool = True
    """False where an agent worked that does not tell what it spends. `usd` is then only the rest."""

    def sentence(self, proved: int) -> str:
        unseen = "qaloop cannot see what an agent of your own spends."
        if not self.tokens and not self.usd:
            return "Nothing: no model was called." if self.is_known else f"Unknown: {unseen}"
        used = f"{counted(self.calls, 'model call')} and {self.tokens:,} tokens"
        if not self.is_known:
            return f"Partly unknown: {unseen} It saw {used}."
        if self.covered_usd and not self.usd:
            return f"Your subscription covered {used}: {dollars(self.covered_usd)} at list prices."
        if not self.usd:
            return f"Unknown: no price is known for {used}."
        covered = f"Your subscription covered {dollars(self.covered_usd)} more, at list prices. "
        each = proved and f"That is {dollars(self.usd / proved)} for each of {counted(proved, 'proved bug')}."
        spent = f"{dollars(self.usd)} for {used}. {covered if self.covered_usd else ''}"
        return spent + (each or "No bug was proved for it.")


def cost_of(nights: Sequence[int], tracker: Tracker) -> Cost:
    replies = [each for night in nights for each in tracker.nights.events(night, ModelReplied)]
    priced = [each for each in replies if each.input_tokens or each.output_tokens or each.cost_usd]
    # An agent that only calls tools, as through `/qa-loop`, leaves no reply at all.
    has_only_tool_calls = not replies and any(tracker.nights.events(night, ToolCalled) for night in nights)
    return Cost(
        calls=len(replies),
        tokens=sum(each.input_tokens + each.output_tokens for each in replies),
        usd=sum(each.cost_usd for each in replies),
        covered_usd=sum(each.covered_usd for each in replies),
        is_known=len(priced) == len(replies) and not has_only_tool_calls,
    )


def dollars(amount: float) -> str:
    return "under $0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"
