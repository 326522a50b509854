"""The fixer's tools for handing in its work."""

from collections.abc import Awaitable, Callable

from pydantic import Field

from qaloop.core.record import Record
from qaloop.core.tools import Answer, Tool


class Submission(Record):
    summary: str = Field(pattern=r"\S", description="The commit's subject, in the imperative.")


class Declining(Record):
    reason: str


def handing_in_tools(
    submit: Callable[[Submission], Awaitable[Answer]], decline: Callable[[Declining], Awaitable[Answer]]
) -> list[Tool]:
    return [
        Tool("fix_submit", "Have the harness judge your changes, and commit them.", Submission, submit),
        Tool("fix_decline", "End without a fix: it is by design, or needs a decision.", Declining, decline),
    ]
