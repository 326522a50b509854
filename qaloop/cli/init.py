"""`qaloop init`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.agents.interactive.install import install
from qaloop.cli.output import say
from qaloop.onboarding.init import available_backends, initialise


def init(
    *, backend: Annotated[str, Parameter(help="The model back end to write into the config.")] = "none"
) -> None:
    done = initialise(Path.cwd(), backend)
    if done.stacks:
        say(f"Found {' with '.join(done.stacks)}.")
    for path in done.written:
        say(f"Wrote {path}")
    for path in done.kept:
        say(f"Kept {path}, which was there already.")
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
