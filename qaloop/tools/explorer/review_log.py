"""A reviewer's way through the app, pictured by the harness whatever the model says of it."""

from dataclasses import replace
from functools import partial

from pydantic import BaseModel, Field

from qaloop.core.errors import ActionError, UsageError
from qaloop.core.record import Record
from qaloop.core.reviews import Conclusion, Moment, Stumble
from qaloop.core.text import one_line
from qaloop.core.tools import Answer, Tool
from qaloop.tools.explorer.explorer_session import ExplorerSession

MOST_PICTURES = 80
"""Past this, only a stumble is pictured, so that the page stays small enough to mail."""


class Stumbling(Record):
    what: str = Field(pattern=r"\S", description="What you wanted, and what got in the way.")


class ReviewLog:
    def __init__(self, session: ExplorerSession) -> None:
        self._session = session
        self._unpictured: list[str] = []
        self.moments: list[Moment] = []
        self.stumbles: list[Stumble] = []
        self.conclusion: Conclusion | None = None

    def own_tools(self) -> list[Tool]:
        return [
            Tool("review_stumble", "Note that this screen confused or slowed you.", Stumbling, self._stumble),
            Tool("review_finish", "End with your verdict and suggestions.", Conclusion, self._conclude),
        ]

    def following(self, tools: list[Tool]) -> list[Tool]:
        return [replace(tool, run=partial(self._follow, tool)) for tool in tools]

    async def picture(self, *did: str) -> Moment:
        """The last moment again, if the window looks as it did then."""
        driver = self._session.stage.driver
        self._unpictured += map(one_line, did)
        png = await driver.screenshot()
        if not self.moments or png != self.moments[-1].png:
            self.moments.append(
                Moment(len(self.moments) + 1, tuple(self._unpictured), await driver.location(), png)
            )
            self._unpictured = []
        return self.moments[-1]

    async def _follow(self, tool: Tool, given: BaseModel) -> Answer:
        trail, length = self._session.steps, len(self._session.steps)
        try:
            answer = await tool.run(given)
        except ActionError as error:
            await self._note(str(error), is_observed=True)
            raise
        did = list(map(str, trail[length:])) if trail is self._session.steps else ["Start over"]
        if not did or len(self.moments) >= MOST_PICTURES:
            return answer
        await self.picture(*did)
        return answer

    async def _stumble(self, given: Stumbling) -> Answer:
        return Answer(f"Noted, with picture {await self._note(given.what, is_observed=False)}.")

    async def _note(self, text: str, is_observed: bool) -> int:
        number = (await self.picture()).number
        self.stumbles.append(Stumble(number, one_line(text, 600), is_observed))
        return number

    async def _conclude(self, given: Conclusion) -> Answer:
        for each in given.suggestions:
            if each.picture is not None and not 1 <= each.picture <= len(self.moments):
                raise UsageError(
                    f"There is no picture {each.picture}. Use one that review_stumble gave, or none."
                )
        self.conclusion = given
        return Answer("The review is written.", ends_round=True)
