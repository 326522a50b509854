"""Running the JavaScript files that live beside the code."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from playwright.async_api import Frame

HERE = Path(__file__).parent
ON_EVERY_DOCUMENT = ("elements.js", "settle.js")


@cache
def source(script: Path | str) -> str:
    """A bare name is a file of this driver."""
    return (HERE / script).read_text(encoding="utf-8")


async def evaluate_in(frame: Frame, script: Path, argument: Any, needs: Sequence[Path]) -> Any:
    if needs:
        for missing in await frame.evaluate(source("claim_libraries.js"), [str(path) for path in needs]):
            await frame.evaluate(source(Path(missing)) + "\n;undefined")
    return await frame.evaluate(source(script), argument)
