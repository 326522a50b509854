"""Who acts in a flow."""

from collections.abc import Iterable

from qaloop.core.steps import AnyStep, As

FIRST = "first"
"""The user that `app.login` logs in, as whom every flow begins."""
VISITOR = "visitor"


def user_after(steps: Iterable[AnyStep]) -> str:
    """The name in the last `as` step."""
    return [FIRST, *(step.user for step in steps if isinstance(step, As))][-1]


def in_words(user: str) -> str:
    return {FIRST: "the first user", VISITOR: "a visitor"}.get(user, user)
