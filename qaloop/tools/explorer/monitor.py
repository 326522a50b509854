"""What the harness adds to an explorer's answers: a mark on the app's text, pictures, results, warnings."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from pydantic import BaseModel

from qaloop.core.durations import time_left
from qaloop.core.errors import ActionError, UsageError, WriteBlocked
from qaloop.core.personas import Persona
from qaloop.core.prompts import as_data
from qaloop.core.record import now
from qaloop.core.tools import Answer, Tool
from qaloop.tools.explorer.explorer_session import ExplorerSession
from qaloop.tools.explorer.loop_detector import LoopDetector, likeness
from qaloop.tools.explorer.persona_limits import may_use

WARNED_AT = 0.85
"""Of the explorer's time."""
LAST_CALL = "Your time is nearly up. Report what you have found, and finish now."


class Monitor:
    def __init__(self, session: ExplorerSession, persona: Persona, deadline: datetime | None = None) -> None:
        self._session, self._persona = session, persona
        self._warn_at = deadline and now() + (deadline - now()) * WARNED_AT
        self._deadline = deadline
        self.calls = 0
        self._loops = LoopDetector()
        self._pictured: set[str] = set()

    def watched(self, tools: list[Tool]) -> list[Tool]:
        """Those that the persona may use."""
        return [
            replace(tool, run=partial(self.run, tool)) for tool in tools if may_use(self._persona, tool.name)
        ]

    async def run(self, tool: Tool, given: BaseModel) -> Answer:
        self.calls += 1
        answer = await self._marked(tool, given)
        if answer.ends_round:
            return answer
        driver = self._session.stage.driver
        state = (
            await driver.location(),
            driver.condition,
            likeness(await driver.tree()),
            len(self._session.filed),
            len(self._session.rules_tried),
        )
        remark = self._loops.remark_on((tool.name, given.model_dump_json()), state)
        if remark and remark.ends_round:
            return remark
        remarks = [*self._session.take_results(), *([remark.text] if remark else [])]
        if self._deadline:
            remarks.append(time_left(self._deadline))
        if self._warn_at and now() >= self._warn_at:
            remarks.append(LAST_CALL)
        png = answer.png or (None if answer.is_error else await self._picture_if_due())
        return replace(answer, text="\n".join([answer.text, *remarks]), png=png)

    async def _marked(self, tool: Tool, given: BaseModel) -> Answer:
        """The other tools mark the app's text themselves, since they also speak for the harness."""
        if not may_use(self._persona, tool.name):
            return Answer(f"This persona cannot use {tool.name}.", is_error=True)
        try:
            answer = await tool.run(given)
        except UsageError as error:
            return Answer(str(error), is_error=True)
        except (ActionError, WriteBlocked) as error:
            return Answer(as_data(error), is_error=True)
        return replace(answer, text=as_data(answer.text)) if tool.name.startswith("ui_") else answer

    async def _picture_if_due(self) -> bytes | None:
        screen = self._session.screen
        if self._persona.screenshots != "always" or screen in self._pictured:
            return None
        self._pictured.add(screen)
        return await self._session.stage.driver.screenshot()
