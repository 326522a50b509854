"""Proves that some steps log in, by finding something on the screen that a visitor is not shown."""

from qaloop.core.errors import ActionError
from qaloop.core.flow import Flow
from qaloop.core.steps import AnyStep, As, ExpectVisible, Goto
from qaloop.core.urls import has_random_id, has_token
from qaloop.core.users import VISITOR
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import StepRunner
from qaloop.screens.accounts import account_forms
from qaloop.screens.controls import Control, controls_of
from qaloop.screens.view import View, read_view
from qaloop.screens.words import leaves, masked


async def proved_login(stage: Stage, flow: Flow) -> Flow:
    """The flow, ended by an expectation that holds after it and not for a visitor. Raises `ActionError`."""
    await _follow(stage, flow, flow.steps)
    driver, landing = stage.driver, await stage.driver.location()
    is_lasting = landing.startswith("/") and not (has_random_id(landing) or has_token(landing))
    for page in dict.fromkeys([*[Goto(url=landing)] * is_lasting, stage.home]):
        # Opened anew, since a greeting, or a complaint about the password, is no sign of a login.
        await stage.open_page(page)
        view = await read_view(driver)
        if any(each.kind == "login" for each in await account_forms(driver, view)):
            continue
        targets = {
            _part(each): (await driver.identify(each.node.ref or "")).target for each in _likeliest(view)
        }
        await stage.open_as_a_visitor(flow.condition)
        await stage.open_page(page)
        theirs = {_part(each) for each in controls_of(await read_view(driver))}
        for target in (target for part, target in targets.items() if part not in theirs):
            if not any(match.visible for match in await driver.find(target)):
                steps = (*flow.steps, *[page] * (view.url != landing), ExpectVisible(target=target))
                await _follow(stage, flow, steps)
                return flow.model_copy(update={"steps": steps})
        await _follow(stage, flow, flow.steps)
    raise ActionError("After those steps, the app offers nothing that it does not offer a visitor.")


async def _follow(stage: Stage, flow: Flow, steps: tuple[AnyStep, ...]) -> None:
    """As a login is run: in a blank browser, which may write even to an attached app."""
    await stage.clean_start(flow.condition)
    await stage.perform(As(user=VISITOR))
    with stage.limits.logging_in():
        verdict = await StepRunner(stage).run(steps)
    if verdict.result != "passed":
        raise verdict.error(f"It stopped at {verdict.explained(steps)}")


def _likeliest(view: View) -> list[Control]:
    """A row's controls come and go with the data, and a name with a number in it may change."""
    lasting = (
        each
        for each in controls_of(view)
        if each.name and (leaves(each.name) or not each.spot.is_in_row) and masked(each.name) == each.name
    )
    return sorted(lasting, key=lambda each: (not leaves(each.name), not each.spot.is_in_frame))[:20]


def _part(control: Control) -> str:
    return f"{control.node.role} {control.name}"
