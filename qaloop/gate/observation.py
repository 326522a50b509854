"""Replays a ticket's flow and records the screen, so that no fix passes by removing what was faulty."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from qaloop.core.conditions import Condition
from qaloop.core.findings import Finding
from qaloop.core.nodes import Node
from qaloop.core.project import Project
from qaloop.core.receipt import Check
from qaloop.core.steps import (
    Action,
    Click,
    ExpectCount,
    ExpectHidden,
    ExpectState,
    ExpectUrl,
    ExpectVisible,
    ExpectWalker,
    Goto,
)
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Driver, Scriptable
from qaloop.engine.error_pages import is_sound
from qaloop.engine.run import blames_a_step, run_flow
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import StepRecord, Verdict
from qaloop.gate.checks import listed, passed, refused
from qaloop.screens.places import place_of
from qaloop.screens.view import View, read_view
from qaloop.walkers.failed_request import UNKNOWN
from qaloop.walkers.registry import walker_named

GONE = "gone"
NOT_FOUND = (404, 410)
KEPT_OUT = (401, 403)
ADVICE = "Hiding or removing something is no fix."

_WHY_UNSEEN = Path(__file__).with_name("why_unseen.js")
_KEPT_ROLES = ("button", "link", "textbox", "searchbox", "combobox", "checkbox", "radio", "tab", "heading")
_ALSO_KEPT = {"overlap": ("text", "paragraph", "generic", "img"), "failed-request": ("img",)}
"""By walker: where taking away something other than the target would make the fault go."""


@dataclass(frozen=True)
class Observation:
    condition: Condition
    verdict: Verdict
    picture: bytes
    view: View
    error_status: int | None
    unseen: dict[Target, str]
    """How each of the ticket's targets is kept from the user; empty for one that is plainly visible."""

    @property
    def shown(self) -> Counter[tuple[str, str]]:
        return Counter((node.role, node.name or node.value) for node in self.view.tree.walk())

    @property
    def content(self) -> set[str]:
        """The page's own texts, without the navigation that all pages share."""
        own = (spot.node for spot in self.view.spots if not spot.is_in_frame)
        return {node.name or node.value for node in own} - {""}


async def observe(stage: Stage, finding: Finding, condition: Condition) -> Observation:
    """Raises on trouble around the flow, which says nothing about the fix."""
    flow, driver, target = finding.flow.at(condition), stage.driver, _target_of(finding)
    ends_in_walker = isinstance(finding.expectation, ExpectWalker)
    if ends_in_walker and len(flow.steps) == 1:
        flow = flow.model_copy(update={"steps": (stage.home, *flow.steps)})
    targets = [*([target] if target else []), *(finding.targets if ends_in_walker else ())]
    recorded: list[Observation] = []

    async def record(step: StepRecord) -> None:
        """A walker may act, and leave the screen, so the screen is recorded before it runs."""
        if not recorded and (step.verdict.step or step.number == len(flow.steps) - ends_in_walker):
            unseen = {each: await _why_unseen(driver, each) for each in targets}
            view, status = await read_view(driver), error_status(stage)
            recorded.append(Observation(condition, step.verdict, b"", view, status, unseen))

    options = RunOptions("ticket" if finding.expectation else "route", on_step=record)
    verdict = (await run_flow(stage, flow, options)).verdict
    if verdict.is_drift or not recorded:
        raise verdict.error(verdict.observed)
    marks = [target] if target and not recorded[0].unseen[target] else []
    verdict = replace(verdict, step=verdict.step and min(verdict.step, len(finding.flow.steps)))
    seen = replace(recorded[0], verdict=verdict, picture=await driver.screenshot(marks))
    if verdict.result == "failed" and blames_a_step(stage, flow) and isinstance(last := flow.steps[-2], Goto):
        # The page that was asked for did not come, but it is the one that a fix must keep.
        return replace(seen, view=View(last.url, place_of(last.url), Node("document")), error_status=None)
    return seen


def error_status(stage: Stage) -> int | None:
    """The HTTP status of the current page, if it is an error page."""
    page = stage.error_page
    return page.status if page and not is_sound(page) else None


def check_target(finding: Finding, before: Observation, after: Observation, project: Project) -> Check:
    """The ticket's page, and what was faulty on it, must still be there with the fix."""
    walker = walker_named(finding.walker, project) if finding.walker else None
    follows_a_click = walker and walker.follows_steps and not isinstance(finding.flow.steps[-2:][0], Goto)
    if follows_a_click and after.view.url.startswith("/") and not after.error_status:
        return passed(
            "target", "The control is still there. Where it leads could not be seen without the fix."
        )
    if after.error_status in _refusals_asked_for(finding):
        return passed("target", f"{after.view.url} answers {after.error_status}, as the ticket asks.")
    if why := _page_lost(finding, before, after):
        return refused("target", f"At {after.condition}, {why}. {ADVICE}")
    if walker and walker.blames_the_unseen:
        return passed("target", "The fault was that something unseen could be reached, so it may be hidden.")
    if why := _element_lost(finding, before, after):
        return refused("target", f"At {after.condition}, {why}. {ADVICE}")
    target = _target_of(finding)
    return passed("target", f"{target} is shown." if target else "The flow names none that must be shown.")


def _refusals_asked_for(finding: Finding) -> tuple[int, ...]:
    """The error pages that are the right answer. Any other may be a page that the fix took away."""
    last = finding.expectation
    if isinstance(last, ExpectWalker) and (last.fault or "").startswith(UNKNOWN):
        return NOT_FOUND
    # The flow passes only while the owner still sees what the other must not.
    if finding.category == "access" and isinstance(last, ExpectHidden):
        shown = (step.target for step in finding.flow.steps if isinstance(step, ExpectVisible))
        return (*KEPT_OUT, *NOT_FOUND) if last.target in shown else ()
    return ()


def _page_lost(finding: Finding, before: Observation, after: Observation) -> str | None:
    """A flow that expects a fault to be absent also passes on an error page, or on any other page."""
    if after.error_status:
        return f"{after.view.url} answers {after.error_status}"
    says_what_is_right = isinstance(finding.expectation, ExpectUrl) or (
        _target_of(finding) and not finding.walker
    )
    if says_what_is_right or before.error_status in NOT_FOUND or not _ends_by_opening_a_page(finding):
        return None
    if after.view.place != before.view.place:
        return f"the flow ends on {after.view.url}, and no longer on {before.view.url}"
    lost, gained = before.content - after.content, after.content - before.content
    is_comparable = after.condition == before.condition and not before.error_status
    if is_comparable and len(lost) > max(len(before.content) / 2, len(gained), 1):
        texts = (f'"{text}"' for text in sorted(lost))
        return f"the page has lost most of what it showed: {listed(texts)}"
    return None


def _element_lost(finding: Finding, before: Observation, after: Observation) -> str | None:
    target = _target_of(finding)
    if target and (why := after.unseen[target]) and why != before.unseen[target]:
        may_be_disabled = isinstance(finding.expectation, ExpectState) or not finding.walker
        if not (why == "disabled" and may_be_disabled):
            return f"{target} is {why}"
    if not finding.walker or after.condition != before.condition:
        return None
    lost, gained = before.shown - after.shown, after.shown - before.shown
    for each, why in after.unseen.items():
        if why and not before.unseen[each] and (why != GONE or not gained) and each.role != "img":
            return f"{each} is {why}"
    kept = (*_KEPT_ROLES, *_ALSO_KEPT.get(finding.walker, ()))
    gone = [f'{role} "{name}"' for role, name in lost if role in kept and name]
    return f"the screen has lost {listed(gone)}" if gone and not gained else None


def _target_of(finding: Finding) -> Target | None:
    """What must be on the screen for the flow's pass to mean anything."""
    expectation = finding.expectation
    if isinstance(expectation, ExpectHidden | ExpectCount):
        return None
    return getattr(expectation, "target", None)


def _ends_by_opening_a_page(finding: Finding) -> bool:
    """Where any other action leads may well change with the fix, as when a form now gets saved."""
    last = next((step for step in reversed(finding.flow.steps) if isinstance(step, Action)), None)
    if isinstance(last, Click):  # The bug may be that the link's own script fails, and it leads nowhere.
        return last.target.role == "link" and finding.walker not in ("script-error", None)
    return last is None or isinstance(last, Goto)


async def _why_unseen(driver: Driver, target: Target) -> str:
    matches = await driver.find(target)
    if not (visible := [match.id for match in matches if match.visible]):
        return "hidden" if matches else GONE
    if not isinstance(driver, Scriptable):
        return ""
    reasons = [why for frame in await driver.evaluate(_WHY_UNSEEN, visible) for why in (frame or {}).values()]
    return min(reasons, default="")
