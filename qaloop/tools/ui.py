"""The `ui_*` tools: a model's eyes and hands."""

from qaloop.core import steps
from qaloop.core.conditions import Theme
from qaloop.core.record import Record
from qaloop.core.targets import Target
from qaloop.core.tools import Answer, Tool
from qaloop.tools.session import Session


class Nothing(Record):
    pass


class Address(Record):
    url: str


class Ref(Record):
    ref: str


class Typing(Ref):
    text: str
    submit: bool = False


class Choice(Ref):
    option: str


class Key(Record):
    key: str


class Dragging(Ref):
    to: str


class Scrolling(Record):
    ref: str | None = None
    dx: int = 0
    dy: int = 0


class Awaited(Record):
    text: str
    gone: bool = False


class Setting(Record):
    viewport: steps.Viewport | None = None
    theme: Theme | None = None


def ui_tools(session: Session) -> list[Tool]:
    driver = session.stage.driver

    async def snapshot(_: Nothing) -> Answer:
        return Answer(await session.snapshot())

    async def goto(given: Address) -> Answer:
        return await session.act(steps.Goto(url=given.url))

    async def click(given: Ref) -> Answer:
        return await session.act(steps.Click(target=await session.target_of(given.ref)))

    async def type_text(given: Typing) -> Answer:
        typing = steps.Type(target=await session.target_of(given.ref), text=given.text)
        return await session.act(typing, *([steps.Press(key="Enter")] if given.submit else []))

    async def select(given: Choice) -> Answer:
        return await session.act(steps.Select(target=await session.target_of(given.ref), option=given.option))

    async def press(given: Key) -> Answer:
        return await session.act(steps.Press(key=given.key))

    async def drag(given: Dragging) -> Answer:
        target, to = await session.target_of(given.ref), await session.target_of(given.to)
        return await session.act(steps.Drag(target=target, to=to))

    async def scroll(given: Scrolling) -> Answer:
        target = await session.target_of(given.ref) if given.ref else None
        return await session.act(steps.Scroll(target=target, dx=given.dx, dy=given.dy))

    async def screenshot(_: Nothing) -> Answer:
        return Answer(f"The window at {driver.condition}.", png=await driver.screenshot())

    async def wait_for(given: Awaited) -> Answer:
        kind = steps.ExpectHidden if given.gone else steps.ExpectVisible
        verdict = await session.stage.run([kind(target=Target(text=given.text))])
        if verdict.result != "passed":
            return Answer(f"Waited in vain: {verdict.observed}.", is_error=True)
        return Answer(await session.snapshot())

    async def state(_: Nothing) -> Answer:
        return Answer(f"Page {await driver.location()} at {driver.condition}, {len(session.steps)} steps in.")

    async def condition(given: Setting) -> Answer:
        return await session.act(steps.ChangeCondition(viewport=given.viewport, theme=given.theme))

    return [
        Tool("ui_snapshot", "Read the page.", Nothing, snapshot),
        Tool("ui_goto", "Open an address in the app.", Address, goto),
        Tool("ui_click", "Click an element.", Ref, click),
        Tool("ui_type", "Replace a field's text; submit presses Enter.", Typing, type_text),
        Tool("ui_select", "Choose an option by its label.", Choice, select),
        Tool("ui_press", "Press a key, like Tab or Control+z.", Key, press),
        Tool("ui_drag", "Drag one element onto another.", Dragging, drag),
        Tool("ui_scroll", "Scroll the page, or an element, by pixels.", Scrolling, scroll),
        Tool("ui_screenshot", "See the window.", Nothing, screenshot),
        Tool("ui_wait_for", "Wait for text to appear, or to go.", Awaited, wait_for),
        Tool("ui_state", "The address, size and theme.", Nothing, state),
        Tool("ui_condition", "Change the window's size or theme.", Setting, condition),
    ]
