"""Whether a project's login flow logs in, and a flow for a project that has none."""

from itertools import takewhile

from qaloop.core.flow import Flow, Step
from qaloop.core.steps import Click, Expectation, Goto, Press, Type
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import StepRunner
from qaloop.screens.controls import controls_of
from qaloop.screens.filling import hint_for
from qaloop.screens.forms import forms_of
from qaloop.screens.view import read_view


async def has_logged_in(stage: Stage) -> bool | None:
    """Whether the login that has just run changed anything. None for an app that has no visitor's view."""
    if not (login := stage.login) or stage.is_native or "addresses" not in stage.driver.capabilities:
        return None
    if await login.works() and login.has_signs:
        return True
    return await _a_visitor_fails(stage, login.flow)


async def _a_visitor_fails(stage: Stage, flow: Flow) -> bool:
    """Whether the flow's last expectations are false for one who only opens its pages."""
    last = [*takewhile(lambda step: isinstance(step, Expectation), reversed(flow.steps))][::-1]
    if not last:
        return False
    await stage.open_as_a_visitor(flow.condition)
    await stage.open_home_for(flow)
    pages = [step for step in flow.steps if isinstance(step, Goto)]
    return (await StepRunner(stage).run([*pages, *last])).result != "passed"


async def proposed_login(stage: Stage) -> Flow | None:
    """The steps that fill in the present screen's form, if that asks for one password."""
    driver = stage.driver
    for form in forms_of(controls_of(await read_view(driver))):
        fields = [
            await driver.identify(each.node.ref or "") for each in form.fields if each.node.role == "textbox"
        ]
        is_password = [(await hint_for(driver, field.id)).type == "password" for field in fields]
        if sum(is_password) == 1:
            steps: list[Step] = [
                Type(target=field.target, text="PASSWORD" if is_secret else "USER")
                for field, is_secret in zip(fields, is_password, strict=True)
            ]
            button = form.button and await driver.identify(form.button.node.ref or "")
            return Flow(
                name="Log in", steps=(*steps, Click(target=button.target) if button else Press(key="Enter"))
            )
    return None
