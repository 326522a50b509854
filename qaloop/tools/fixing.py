"""The fixer's tools for seeing its work, and handing it in."""

from typing import Literal, Protocol

from pydantic import Field

from qaloop.core.record import Record
from qaloop.core.steps import ElementExpectation, ExpectUrl
from qaloop.core.tools import Answer, Tool


class HandingIn(Record):
    summary: str = Field(pattern=r"\S", description="The commit's subject, in the imperative.")
    why_no_test: str = Field("", description="Only if you add no test: why none fits.")


class Declining(Record):
    because: Literal["by design", "needs a decision"] = "needs a decision"
    reason: str = Field(pattern=r"\S", description="For the person who decides.")


class Expecting(Record):
    expectation: ElementExpectation | ExpectUrl = Field(
        discriminator="expect", description="What should hold after the ticket's steps, and does not."
    )


class Nothing(Record):
    pass


class Desk(Protocol):
    async def submit(self, given: HandingIn) -> Answer: ...

    async def decline(self, given: Declining) -> Answer: ...

    async def preview(self, given: Nothing) -> Answer: ...

    async def expect(self, given: Expecting) -> Answer: ...


def handing_in_tools(desk: Desk, is_opinion: bool) -> list[Tool]:
    expecting = Tool(
        "fix_expect", "Give the ticket an expectation, which is then proved.", Expecting, desk.expect
    )
    return [
        *([expecting] if is_opinion else []),
        Tool(
            "fix_preview", "Build your changes, replay the ticket and see its screen.", Nothing, desk.preview
        ),
        Tool("fix_submit", "Have the harness judge your changes, and commit them.", HandingIn, desk.submit),
        Tool("fix_decline", "End without a fix. A person then decides.", Declining, desk.decline),
    ]
