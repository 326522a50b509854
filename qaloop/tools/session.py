"""One visit to the app, with a record of what was really done."""

from qaloop.core.conditions import Condition
from qaloop.core.steps import Action
from qaloop.core.targets import Target
from qaloop.core.tools import Answer
from qaloop.stage.stage import Stage
from qaloop.tools.snapshot import snapshot_text

TOLD = ("script-error", "console-error", "failed-request", "dialog", "download", "blocked-origin")


class Session:
    def __init__(self, stage: Stage, condition: Condition) -> None:
        self.stage = stage
        self.condition = condition
        self.steps: list[Action] = []
        """All since the last clean start."""

    async def start_over(self) -> Answer:
        await self.stage.clean_start(self.condition)
        self.steps = []
        return await self.act(self.stage.home)

    async def target_of(self, ref: str) -> Target:
        return (await self.stage.driver.identify(ref)).target

    async def act(self, *actions: Action) -> Answer:
        signals = self.stage.driver.signals
        earlier = {id(signal): signal for signal in signals}
        for action in actions:
            await self.stage.perform(action)
            self.steps.append(action)
        news = [f"{s.kind}: {s.text}" for s in signals if id(s) not in earlier and s.kind in TOLD]
        return Answer("\n".join([*news, await self.snapshot()]))

    async def snapshot(self) -> str:
        driver = self.stage.driver
        return f"Page {await driver.location()}\n{snapshot_text(await driver.tree())}"
