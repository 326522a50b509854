"""`qaloop policy`"""

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from qaloop.cli.output import say, say_json
from qaloop.core.errors import UsageError
from qaloop.core.project import CONFIG_NAME, find_project
from qaloop.core.text import one_line
from qaloop.sandbox.git import ask_git
from qaloop.sandbox.policy.policy import Policy

policy = App(name="policy")


@policy.command
def test(
    *command: Annotated[str, Parameter(allow_leading_hyphen=True, help="The command, best in quotes.")],
    json: Annotated[bool, Parameter(help="Print the verdict as JSON.")] = False,
) -> int:
    """Say what the command policy would answer, and by which rule. Exits 1 for a refusal."""
    line = command[0] if len(command) == 1 else shlex.join(command)
    if not line.strip():
        raise UsageError('Give the command to ask about: qaloop policy test "git push".')
    here = Path.cwd().resolve()
    is_in_project = any((folder / CONFIG_NAME).exists() for folder in (here, *here.parents))
    project = find_project(here) if is_in_project else None
    folder = project.root if project else here
    decision = Policy(
        project, folder, Path(ask_git(folder, "rev-parse", "--show-toplevel") or folder)
    ).decide(line)
    if json:
        fields = {
            "rule": decision.rule,
            "class": decision.class_,
            "reason": decision.reason,
            "part": decision.part,
        }
        say_json({"allowed": decision.is_allowed, **fields})
    else:
        say(f"{'Allowed' if decision.is_allowed else 'Refused'}: {one_line(decision.part or line)}")
        say(f"Rule:    {decision.rule} (class {decision.class_})\nReason:  {decision.reason}")
    return 0 if decision.is_allowed else 1
