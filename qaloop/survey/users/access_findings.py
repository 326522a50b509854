"""What the access checks share: the target of a text, and the finding."""

import json
from collections.abc import Iterable

from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.flow import Flow
from qaloop.core.targets import Target
from qaloop.engine.stage import Stage
from qaloop.proof.flow_findings import finding_of_flow
from qaloop.walkers.protocol import Fault
from qaloop.walkers.silence import unsilenced

SHORTEST_TEXT, LONGEST_TEXT = 4, 80


def most_lasting_first(texts: Iterable[str]) -> list[str]:
    """One with a digit may be a time. One that is cut off or masked cannot be found again."""
    usable = (text for text in texts if len(text) >= SHORTEST_TEXT and not {"•", "…"} & set(text))
    return sorted(dict.fromkeys(usable), key=lambda text: (any(map(str.isdigit, text)), -len(text)))


async def target_of(texts: Iterable[str], stage: Stage) -> tuple[str, Target] | None:
    """The first of them that a target finds on the present page."""
    for text in texts:
        held = f"input[value={json.dumps(text, ensure_ascii=False)}]"
        for target in (Target(text=text[:LONGEST_TEXT].strip()), Target(css=held)):
            if any(match.visible for match in await stage.driver.find(target)):
                return text, target
    return None


async def access_findings(
    stage: Stage, check: str, flow: Flow, url: str, fault: Fault, doubt: str
) -> list[Finding]:
    """None if the config silences it. No step of its flow can be spared, so none is shrunk away."""
    if not await unsilenced(stage.screen(), check, fault, url):
        return []
    finding = finding_of_flow(
        flow.model_copy(update={"name": fault.title}),
        title=fault.title,
        expected=fault.expected,
        actual=fault.actual,
        url=url,
        severity=fault.severity,
        category="access",
        widths=(),
        themes=(),
        depends_on=(),
        labels=("bug", "access", check),
        doubt=doubt,
        rule_steps=len(flow.steps),
        fingerprint=Fingerprint(kind=check, template=fault.template, observed=fault.kind),
    )
    return [finding]
