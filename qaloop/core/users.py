"""Who acts in a flow."""

from collections.abc import Iterable

FIRST = "first"
"""The user that `app.login` logs in, as whom every flow begins."""
VISITOR = "visitor"


def user_after(steps: Iterable[object]) -> str:
    """The name in the last `as` step, the only kind that has a `user`."""
    return [FIRST, *filter(None, (getattr(step, "user", None) for step in steps))][-1]


def in_words(user: str) -> str:
    return {FIRST: "the first user", VISITOR: "a visitor"}.get(user, user)
