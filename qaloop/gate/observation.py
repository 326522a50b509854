"""One replay of a ticket's flow, and what the screen showed."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from qaloop.core.conditions import Condition
from qaloop.core.findings import Finding
from qaloop.core.nodes import Node
from qaloop.core.steps import ExpectCount, ExpectHidden, ExpectWalker
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Driver, Scriptable
from qaloop.engine.stage import Stage
from qaloop.engine.trace import Verdict

GONE = "gone"
_WHY_UNSEEN = Path(__file__).with_name("why_unseen.js")


@dataclass(frozen=True)
class Observation:
    condition: Condition
    verdict: Verdict
    picture: bytes
    tree: Node
    unseen: dict[Target, str] = field(default_factory=dict)
    """How each of the ticket's targets is kept from the user; empty for one in plain seen."""

    @property
    def shown(self) -> Counter[tuple[str, str]]:
        return Counter((node.role, node.name or node.value) for node in self.tree.walk())


def target_of(finding: Finding) -> Target | None:
    """What must be on the screen for the flow's pass to mean anything."""
    expectation = finding.expectation
    if isinstance(expectation, ExpectHidden | ExpectCount):
        return None
    return getattr(expectation, "target", None)


async def observe(stage: Stage, finding: Finding, condition: Condition) -> Observation:
    flow, driver, target = finding.flow.at(condition), stage.driver, target_of(finding)
    # A walker may act, and leave the screen, so the screen is looked at before it.
    last = flow.steps[-1:] if isinstance(finding.expectation, ExpectWalker) else ()
    verdict = await stage.replay(flow.model_copy(update={"steps": flow.steps[: len(flow.steps) - len(last)]}))
    targets = [*([target] if target else []), *(finding.targets if last else ())]
    unseen = {each: await _why_unseen(driver, each) for each in targets}
    tree = await driver.tree()
    if last and verdict.result == "passed":
        verdict = await stage.run(last)
        verdict = replace(verdict, step=verdict.step and len(flow.steps))
    marks = [target] if target and not unseen[target] else []
    return Observation(condition, verdict, await driver.screenshot(marks), tree, unseen)


async def _why_unseen(driver: Driver, target: Target) -> str:
    matches = await driver.find(target)
    if not (visible := [match.id for match in matches if match.visible]):
        return "hidden" if matches else GONE
    if not isinstance(driver, Scriptable):
        return ""
    reasons = [why for frame in await driver.evaluate(_WHY_UNSEEN, visible) for why in (frame or {}).values()]
    return min(reasons, default="")
