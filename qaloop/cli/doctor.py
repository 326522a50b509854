"""`qaloop doctor`"""

import asyncio
import textwrap
from pathlib import Path

from qaloop.cli.options import AllowRemote, Backend, Url
from qaloop.cli.output import say
from qaloop.core.project import find_project
from qaloop.core.text import one_line
from qaloop.onboarding.doctor import Diagnosis, run_checks

INDENT = " " * 22


def doctor(*, url: Url = None, allow_remote: AllowRemote = False, backend: Backend = None) -> int:
    project = find_project(Path.cwd(), url, allow_remote=allow_remote).with_backend(backend)
    failed = set()

    def show(diagnosis: Diagnosis) -> None:
        _show(diagnosis)
        if diagnosis.state == "failed":
            failed.add(diagnosis.part)

    exit_code = asyncio.run(run_checks(project, show))
    if failed in ({"gate"}, {"tests"}):
        say(f"\nReady to find bugs: try `qaloop run 10m`. Only fixes need the {failed.pop()}.")
    elif failed:
        say("\nMend what failed, then run `qaloop doctor` again.")
    else:
        say("\nReady: try `qaloop run 10m`.")
    return exit_code


def _show(diagnosis: Diagnosis) -> None:
    observed = one_line(diagnosis.observed, 80) if diagnosis.state == "running" else diagnosis.observed
    took = f" ({diagnosis.seconds:.0f} s)" if diagnosis.seconds >= 2 else ""
    remedy = f"\nRemedy: {diagnosis.remedy}" if diagnosis.remedy else ""
    state = "FAILED" if diagnosis.state == "failed" else diagnosis.state
    say(f"{state:<9}{diagnosis.part:<13}{textwrap.indent(observed + took + remedy, INDENT).lstrip()}")
