"""The browser around a canvas app."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qaloop.drivers.trees.inputs import Button, Input, Key, Move, Text, Wheel
from qaloop.drivers.web.driver import WebDriver
from qaloop.drivers.web.scripts import call, source

ASK = Path(__file__).with_name("ask.js")


class Window(WebDriver):
    async def ask(self, name: str | None, verb: str, given: dict[str, str] | None = None) -> dict[str, Any]:
        def work() -> Any:
            return self._page.evaluate(source(ASK), [name, verb, given or {}])

        told: dict[str, Any] = json.loads(await (self._settled(work) if given else self._live.read(work)))
        return told

    async def send(self, inputs: Sequence[Input]) -> None:
        await self._settled(lambda: self._send(inputs))

    async def _send(self, inputs: Sequence[Input]) -> None:
        mouse, keyboard, presses = self._page.mouse, self._page.keyboard, 0
        for each in inputs:
            match each:
                case Move(x, y):
                    await mouse.move(x, y)
                case Button(which, is_down):
                    presses += is_down
                    await (mouse.down if is_down else mouse.up)(button=which, click_count=presses)
                case Key(name, is_down):
                    await (keyboard.down if is_down else keyboard.up)(name)
                case Text(text):
                    await keyboard.type(text)
                case Wheel(dx, dy):
                    await mouse.wheel(dx, dy)
            await call(self._page.main_frame, "nextFrame")  # Such apps look at their input once a frame.
