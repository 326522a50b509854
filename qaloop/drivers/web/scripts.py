"""Running the JavaScript files that live beside the code."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from playwright.async_api import Frame

HERE = Path(__file__).parent
PARTS = (
    "elements roles names rows refs modal tree find identify activity settle aim guard fields choices drag "
    "scroll watch media opener"
)
"""The files of `page/`, in the order in which they run."""


@cache
def source(script: Path | str) -> str:
    """A bare name is a file of this driver."""
    return (HERE / script).read_text(encoding="utf-8")


@cache
def on_every_document() -> str:
    parts = ",".join(source(f"page/{part}.js").rstrip().removesuffix(";") for part in PARTS.split())
    return source("page/install.js").replace("[PARTS]", f"[{parts}]")


async def call(frame: Frame, name: str, *arguments: Any) -> Any:
    """Calls a function that the files of `page/` define."""
    return json.loads(await frame.evaluate(source("call.js"), json.dumps([name, *arguments])))


async def evaluate_in(frame: Frame, script: Path, argument: Any, needs: Sequence[Path]) -> Any:
    if needs and (missing := await call(frame, "lacks", [str(path) for path in needs])):
        await frame.evaluate(source("load.js"), [source(Path(path)) for path in missing])
    return await frame.evaluate(source(script), argument)
