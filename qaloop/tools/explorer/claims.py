"""From what a model says should hold, to an expectation that fails now and that a fix could meet."""

from typing import Any, Literal

from pydantic import Field, TypeAdapter

from qaloop.core.errors import UsageError
from qaloop.core.expressions.tokens import variables_in
from qaloop.core.flow import Step
from qaloop.core.nodes import State
from qaloop.core.record import Record
from qaloop.core.steps import Expectation, ExpectHolds, ExpectState, ExpectText, ExpectValue
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Driver
from qaloop.tools.explorer.item_targets import lasting_target, role_of
from qaloop.tools.session import Session

_STEPS: TypeAdapter[Any] = TypeAdapter(Step)


class Aim(Record):
    ref: str | None = None
    role: str | None = None
    name: str | None = None
    text: str | None = Field(None, description="Part of it, in any letter case.")
    within: str | None = Field(None, description="A ref.")
    nth: int | None = Field(None, description="From 0.")


class Claim(Record):
    """What should hold now, and does not."""

    expect: Literal["visible", "hidden", "text", "value", "count", "state", "url", "download", "holds"]
    target: Aim | None = None
    equals: str | int | bool | None = None
    contains: str | None = None
    matches: str | None = None
    state: State | None = None
    that: str | None = Field(None, description="CEL, on what ui_batch has read.")


async def expectation_of(session: Session, claim: Claim) -> Expectation:
    """Raises `UsageError` for a claim that no fix could meet."""
    stage = session.stage
    fields = claim.model_dump(exclude_none=True, exclude={"target"})
    if claim.expect in ("text", "value") and claim.equals is not None:
        fields["equals"] = str(claim.equals)
    if claim.target:
        fields["target"] = await _target(session, claim.target)
    expectation: Expectation = _STEPS.validate_python(fields)
    if isinstance(expectation, ExpectText) and claim.target:
        expectation = await _made_to_last(session, expectation, claim.target)
    if isinstance(expectation, ExpectText | ExpectValue | ExpectState):
        await _require_soundly_aimed(stage.driver, expectation)
    if isinstance(expectation, ExpectHolds) and not variables_in(expectation.that):
        raise UsageError("Not filed: no fix could meet an expression that reads nothing from the app.")
    return expectation


async def require_failing(session: Session, expectation: Expectation) -> None:
    verdict = await session.look(expectation)
    if verdict.result == "passed":
        raise UsageError("Not filed: the expectation holds. State what should be true and is not.")
    if verdict.result != "failed":
        raise UsageError(f"Not filed: {verdict.observed}")


async def _target(session: Session, aim: Aim) -> Target:
    driver = session.stage.driver
    if aim.ref:
        return (await driver.identify(session.current(aim.ref))).target
    within = (await driver.identify(session.current(aim.within))).target if aim.within else None
    return Target(within=within, **aim.model_dump(exclude={"ref", "within"}))


async def _made_to_last(session: Session, expectation: ExpectText, aim: Aim) -> ExpectText:
    """For a target that goes by the text that is wrong, or by nothing but its place."""
    driver, target = session.stage.driver, expectation.target
    if aim.ref and (target.nth is not None or await _goes_by_its_text(driver, target)):
        role = role_of(await driver.tree(), session.current(aim.ref))
    elif aim.role and aim.nth is not None and target == Target(role=aim.role, nth=aim.nth):
        role = aim.role
    else:
        return expectation
    wanted = expectation.equals or expectation.contains or expectation.matches or ""
    for element in (await driver.find(target))[:1]:
        target = await lasting_target(driver, role, element.id, wanted, expectation.accepts) or target
    return expectation.model_copy(update={"target": target})


async def _goes_by_its_text(driver: Driver, target: Target) -> bool:
    texts = [element.text.split() for element in await driver.find(target)]
    return bool(target.text or (target.name and target.name.split() in texts))


async def _require_soundly_aimed(driver: Driver, expectation: ExpectText | ExpectValue | ExpectState) -> None:
    target = expectation.target
    if not await driver.find(target):
        raise UsageError(
            "Not filed: nothing on the page fits that target. Give its ref, or expect it to be visible if "
            "the fault is that it is missing."
        )
    if not isinstance(expectation, ExpectText) or not await _goes_by_its_text(driver, target):
        return
    wanted = expectation.equals
    if target.name or (wanted is not None and str(target.text).casefold() not in wanted.casefold()):
        raise UsageError(
            "Not filed: that target is found by the very text that you say is wrong, so no fix could meet "
            "this. Give its role and nth, or expect the right text to be visible."
        )
