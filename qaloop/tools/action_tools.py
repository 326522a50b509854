"""The tools with which a model uses the app."""

import json
from typing import Literal

from qaloop.core import steps
from qaloop.core.conditions import Theme
from qaloop.core.record import Record
from qaloop.core.text import one_line
from qaloop.core.tools import Answer, Tool
from qaloop.tools.batch import BATCH
from qaloop.tools.session import Session
from qaloop.tools.session_tool import SessionSource, SessionTool, offered
from qaloop.tools.view_tools import LOOKING
from qaloop.walkers.contracts.tools import tools_of

CLICKS: dict[str, type[steps.Click | steps.DoubleClick | steps.RightClick]] = {
    "single": steps.Click,
    "double": steps.DoubleClick,
    "right": steps.RightClick,
}


class Address(Record):
    url: str


class Ref(Record):
    ref: str


class Clicking(Ref):
    kind: Literal["single", "double", "right"] | None = None
    dialog: Literal["accept", "dismiss"] | None = None
    answer: str | None = None


class Typing(Ref):
    text: str
    submit: bool | None = None


class Choice(Ref):
    option: str


class PressArguments(Record):
    key: str
    dialog: Literal["accept", "dismiss"] | None = None


class Dragging(Ref):
    to: str | None = None
    dx: int | None = None
    dy: int | None = None


class Scrolling(Record):
    ref: str | None = None
    dx: int | None = None
    dy: int | None = None


class Setting(Record):
    width: int | None = None
    height: int | None = None
    theme: Theme | None = None


async def _goto(session: Session, given: Address) -> Answer:
    return await session.act(steps.Goto(url=given.url))


async def _click(session: Session, given: Clicking) -> Answer:
    target, click = await session.target_of(given.ref), CLICKS[given.kind or "single"]
    return await session.act(click(target=target, dialog=given.dialog or "accept", answer=given.answer))


async def _hover(session: Session, given: Ref) -> Answer:
    return await session.act(steps.Hover(target=await session.target_of(given.ref)))


async def _type(session: Session, given: Typing) -> Answer:
    typing = steps.Type(target=await session.target_of(given.ref), text=given.text)
    return await session.act(typing, *([steps.Press(key="Enter")] if given.submit else []))


async def _select(session: Session, given: Choice) -> Answer:
    return await session.act(steps.Select(target=await session.target_of(given.ref), option=given.option))


async def _press(session: Session, given: PressArguments) -> Answer:
    answer = await session.act(steps.Press(key=given.key, dialog=given.dialog or "accept"))
    return Answer(f"{answer.text}\n{session.focus()}")


async def _drag(session: Session, given: Dragging) -> Answer:
    target = await session.target_of(given.ref)
    to = await session.target_of(given.to) if given.to else None
    return await session.act(steps.Drag(target=target, to=to, dx=given.dx or 0, dy=given.dy or 0))


async def _scroll(session: Session, given: Scrolling) -> Answer:
    target = await session.target_of(given.ref) if given.ref else None
    one_screen = 0 if target or given.dx else session.stage.driver.condition.height
    answer = await session.act(steps.Scroll(target=target, dx=given.dx or 0, dy=given.dy or one_screen))
    return Answer(f"{answer.text}\n{session.in_view()}".rstrip())


async def _change_condition(session: Session, given: Setting) -> Answer:
    now = session.stage.driver.condition
    viewport = (given.width or now.width, given.height or now.height)
    return await session.act(steps.ChangeCondition(viewport=viewport, theme=given.theme))


ACTING = (
    SessionTool("ui_goto", "Open an address in the app.", Address, _goto),
    SessionTool(
        "ui_click",
        "Click. Like each action, it waits for the app and tells what changed. answer fills a prompt dialog.",
        Clicking,
        _click,
    ),
    SessionTool("ui_hover", "Point at an element.", Ref, _hover),
    SessionTool("ui_type", "Replace a field's text; submit presses Enter.", Typing, _type),
    SessionTool("ui_select", "Choose an option by its label.", Choice, _select),
    SessionTool("ui_press", "Press a key, like Tab or Control+z.", PressArguments, _press),
    SessionTool("ui_drag", "Drag onto the ref `to`, or by pixels.", Dragging, _drag),
    SessionTool("ui_scroll", "Scroll the page or an element by pixels, or to a ref.", Scrolling, _scroll),
    SessionTool("ui_condition", "Change the window's size or theme.", Setting, _change_condition),
)


def ui_tools(session: SessionSource) -> list[Tool]:
    return offered([*LOOKING, *ACTING, PAGE_TOOLS, BATCH], session)


MOST_LISTED = 30


class Calling(Record):
    tool: str | None = None
    input: dict[str, object] | None = None


async def _call(session: Session, given: Calling) -> Answer:
    if given.tool:
        return await session.act(
            steps.CallTool.model_validate({"tool": given.tool, "input": given.input or {}})
        )
    tools = await tools_of(session.stage.driver, is_patient=False)
    lines = (
        one_line(f"{each.name}: {each.description} {json.dumps(each.schema, ensure_ascii=False)}", 1000)
        for each in tools[:MOST_LISTED]
        if not each.form or each.form.is_declared
    )
    return Answer("\n".join(lines) or "The page declares no tools.")


PAGE_TOOLS = SessionTool("ui_call", "Call a page's own WebMCP tool. Without one, list them.", Calling, _call)
