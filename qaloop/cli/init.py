"""`qaloop init`"""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.agents.interactive.install import install
from qaloop.cli.output import say
from qaloop.onboarding.github_workflow import workflow_path, write_workflow
from qaloop.onboarding.init import available_backends, initialise


def init(
    *,
    backend: Annotated[str, Parameter(help="The model back end to write into the config.")] = "none",
    github: Annotated[
        bool, Parameter(help="Also write a workflow that runs `qaloop diff` on pull requests.")
    ] = False,
) -> None:
    workflow = workflow_path(Path.cwd())
    is_new = github and write_workflow(Path.cwd())
    done = initialise(Path.cwd(), backend)
    if done.stacks:
        say(f"Found {' with '.join(done.stacks)}.")
    for path in done.written:
        say(f"Wrote {path}")
    for path in done.kept:
        say(f"Kept {path}, which was there already.")
    if workflow and github:
        name = os.path.relpath(workflow)
        say(f"Wrote {name}" if is_new else f"Kept {name}, which was there already.")
        say("Note: Set the repository variable QALOOP_SOURCE to where pip installs qaloop from.")
    elif workflow and not workflow.exists():
        say("`qaloop init --github` adds a workflow that checks each pull request for new bugs.")
    for line in install(Path.cwd()):
        say(line)
    for note in done.notes:
        say(f"Note: {note}")
    if done.backend == "none":
        offers = available_backends()
        say("\nNo model is turned on: nights find bugs with walkers alone, and fix none.")
        for offer in offers:
            say(f'  To use {offer.backend}, set backend = "{offer.backend}" under [model]. {offer.why}.')
    say("\nNext: `qaloop doctor`, then `qaloop run 10m`.")
