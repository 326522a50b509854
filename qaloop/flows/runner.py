"""Running steps on an app as it stands."""

from collections.abc import Sequence

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.steps import Action, Expectation
from qaloop.flows.expectations import unmet
from qaloop.flows.host import Host
from qaloop.flows.verdicts import PASSED, Verdict


async def run_steps(steps: Sequence[Action | Expectation], host: Host) -> Verdict:
    """Stops at the first step that fails. A dead app or browser is raised, since no step is to blame."""
    for number, step in enumerate(steps, 1):
        try:
            if not isinstance(step, Expectation):
                await host.perform(step)
            elif observed := await unmet(step, host.driver):
                return Verdict("failed", number, observed)
        except (ActionError, WriteBlocked) as error:
            return Verdict("could-not-run", number, str(error))
    return PASSED
