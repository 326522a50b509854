"""Expectations on what leaves the screen. Each function answers with what it saw instead, or None."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.signals import Signal
from qaloop.core.text import one_line

if TYPE_CHECKING:
    from qaloop.engine.stage import Stage

SHELL_COULD_NOT_RUN = (126, 127)


def downloads_named(name: str | None, downloads: Sequence[Signal]) -> list[Signal]:
    pattern = (name or "*").replace("[", "[[]")
    return [download for download in downloads if fnmatchcase(download.text, pattern)]


def missing_download(step: steps.ExpectDownload, downloads: Sequence[Signal]) -> str | None:
    if not downloads:
        return "nothing was downloaded"
    if not (named := downloads_named(step.name, downloads)):
        return f"the download is called {downloads[-1].text}"
    if step.contains is None:
        return None
    texts = [each.file.read_text(encoding="utf-8-sig", errors="replace") for each in named if each.file]
    if not texts:
        raise ActionError("This driver does not keep what is downloaded.")
    return None if any(step.contains in text for text in texts) else f'it holds "{one_line(texts[-1])}"'


async def failed_command(step: steps.ExpectCommand, stage: Stage) -> str | None:
    result = await stage.run_command(step.run)
    output = result.log.read_text(encoding="utf-8", errors="replace") if result.log else result.output
    if result.exit_code == step.exit_code and (step.contains or "") in output:
        return None
    observed = f'it {result.ending} and printed "{one_line(result.output[-400:], 400)}"'
    if result.exit_code is None or result.exit_code in SHELL_COULD_NOT_RUN:
        raise ActionError(f"`{step.run}` could not be run: {observed}.")
    return observed
