"""Finding the tools of a page."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qaloop.drivers.protocol import Driver
from qaloop.screens.words import SUBMITTING, destroys, is_secret, leaves
from qaloop.walkers.contracts.forms import Form, schema_of
from qaloop.walkers.page_script import Script

HERE = Path(__file__).parent
PAGE = Script((HERE / "declared.js", HERE / "forms.js"))
LATE_SECONDS = 8.0
POLL_SECONDS = 0.1

_speaks_of_tools: dict[str, bool] = {}
"""By a script's address, which has the sandbox's port in it."""


@dataclass(frozen=True)
class PageTool:
    name: str
    description: str
    schema: Any
    writes: bool
    form: Form | None = None

    def __str__(self) -> str:
        return f'the {"form" if self.form else "tool"} "{self.name}"'

    @property
    def is_unsafe(self) -> bool:
        """It may destroy data or end the login, even though it is sent by GET."""
        words = f"{self.name} {self.form.button if self.form else ''}"
        return destroys(words) or leaves(words)

    @property
    def takes_a_secret(self) -> bool:
        if self.form:
            return any(each.is_secret or is_secret(each.label) for each in self.form.fields)
        fields = self.schema.get("properties") if isinstance(self.schema, dict) else None
        return isinstance(fields, dict) and any(map(is_secret, fields))

    @property
    def verb(self) -> str:
        """What it says that it does. Enter sends a form that has no button."""
        return (self.form.button or "submit") if self.form else self.name


async def tools_of(driver: Driver, is_patient: bool) -> list[PageTool]:
    """Those that it declares, or else its forms.

    Late ones are waited for if the page's scripts speak of any, or if `is_patient`.
    """
    end = time.monotonic() + LATE_SECONDS * (is_patient or await may_declare_tools(driver))
    while True:
        declared, may_add_more = await declared_tools(driver)
        forms = await form_tools(driver)
        declared += [each for each in forms if each.form and each.form.is_declared]
        if (declared and not may_add_more) or time.monotonic() >= end:
            return declared or forms
        await asyncio.sleep(POLL_SECONDS)


async def tool_named(driver: Driver, name: str) -> PageTool | None:
    end = time.monotonic() + LATE_SECONDS
    while True:
        tools = (*(await declared_tools(driver))[0], *await form_tools(driver))
        if (tool := next((each for each in tools if each.name == name), None)) or time.monotonic() >= end:
            return tool
        await asyncio.sleep(POLL_SECONDS)


async def may_declare_tools(driver: Driver) -> bool:
    told = await PAGE.each_frame(driver, "speaksOfTools", _speaks_of_tools)
    for frame in told:
        _speaks_of_tools.update(frame["files"])
    return any(frame["inline"] or any(frame["files"].values()) for frame in told)


async def declared_tools(driver: Driver) -> tuple[list[PageTool], bool]:
    """And whether a timer of the page has yet to run."""
    told = await PAGE.each_frame(driver, "declaredTools")
    by_name = {tool["name"]: tool for frame in told for tool in frame["tools"]}
    tools = [PageTool(**each | {"schema": _parsed(each["schema"])}) for each in by_name.values()]
    return tools, any(frame["mayAddMore"] for frame in told)


async def form_tools(driver: Driver) -> list[PageTool]:
    forms = [Form.model_validate(each) for each in await PAGE.all(driver, "formTools", SUBMITTING.pattern)]
    return [PageTool(each.name, each.description, schema_of(each), not each.is_get, each) for each in forms]


def _parsed(schema: Any) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(schema) if isinstance(schema, str) else schema
    return schema
