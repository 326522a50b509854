"""`qaloop check`"""

import asyncio
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.cli.options import AllowRemote, AllowWrites, AsJson, BaselineFile, UpdateBaseline
from qaloop.cli.output import say, say_json, tell_notices
from qaloop.core.project import find_project
from qaloop.core.text import counted
from qaloop.engine.check_pages import check_pages
from qaloop.reports.exports.known_faults import extend_baseline, load_baseline


def check(
    *urls: Annotated[str, Parameter(help="Addresses of a running app, or paths in this project's own.")],
    allow_writes: AllowWrites = False,
    allow_remote: AllowRemote = False,
    as_json: AsJson = False,
    baseline: BaselineFile = None,
    update_baseline: UpdateBaseline = False,
) -> int:
    known = load_baseline(baseline, update_baseline)
    running = next((url for url in urls if "://" in url), None)
    project = find_project(Path.cwd(), running, allow_writes, allow_remote)
    seen = asyncio.run(check_pages(project, urls, tell_notices))
    if baseline and update_baseline:
        known = extend_baseline(baseline, seen)
    findings = [finding for finding in seen if known.lacks(finding)]
    if as_json:
        say_json([finding.public() for finding in findings])
    else:
        for finding in findings:
            say(f"{finding.severity}: {finding.title}\n  {finding.url}, {finding.when}\n  {finding.actual}")
        others = f", and {len(seen) - len(findings)} that the baseline knows" if baseline else ""
        say(f"{counted(len(findings), 'finding')} on {counted(len(urls) or 1, 'page')}{others}.")
    return 1 if findings else 0
