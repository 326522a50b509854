"""`qaloop demo`"""

from datetime import timedelta
from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated

from cyclopts import Parameter

from qaloop.cli.output import say
from qaloop.cli.run import run_and_show
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.demo.project import make_demo
from qaloop.scheduler.plan import Plan

LENGTH = timedelta(minutes=2, seconds=40)


def demo(
    folder: Annotated[
        Path | None, Parameter(help="Where to put the app; a temporary folder if not given.")
    ] = None,
    /,
    *,
    mended: Annotated[bool, Parameter(help="Use the variant whose bugs are all fixed.")] = False,
    canvas: Annotated[bool, Parameter(help="Use the version that is drawn on a canvas.")] = False,
) -> None:
    folder = folder or Path(mkdtemp(prefix="qaloop-demo-"))
    make_demo(folder, mended, canvas)
    say(f"The demo app is in {folder}; other qaloop commands work there.")
    run_and_show(find_project(folder), Plan(deadline=now() + LENGTH))
