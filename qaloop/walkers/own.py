"""A project's own walkers: one file each, named after the walker."""

import runpy
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from qaloop.core.documents import explain, read_text
from qaloop.core.errors import UsageError
from qaloop.drivers.protocol import Scriptable
from qaloop.walkers.in_page import SHARED, Suspect, Wording, faults_of
from qaloop.walkers.protocol import Screen, Walk, Walker

RUNNER = Path(__file__).with_suffix(".js")
WORDING = TypeAdapter(Wording)


class _Answer(BaseModel):
    examined: int
    suspects: list[Suspect]


def walkers_in(folder: Path) -> list[Walker]:
    """A `.js` file runs in the page alone. A `.py` file runs in qaloop's own process."""
    files = sorted(path for path in folder.glob("[!._]*") if path.suffix.lower() in (".js", ".py"))
    return [_from_script(path) if path.suffix.lower() == ".js" else _from_module(path) for path in files]


def _from_script(path: Path) -> Walker:
    return Walker(path.stem, partial(_walk, path, read_text(path)), is_costly=True, varies_with_theme=True)


@cache
def _from_module(path: Path) -> Walker:
    try:
        walker = runpy.run_path(str(path)).get("walker")
    except Exception as error:
        raise UsageError(f"The walker {path} cannot be loaded: {type(error).__name__}: {error}") from error
    if not isinstance(walker, Walker):
        raise UsageError(f"{path} must set `walker` to a qaloop.walkers.protocol.Walker.")
    return replace(walker, name=path.stem)


async def _walk(path: Path, source: str, screen: Screen) -> Walk:
    if not isinstance(screen.driver, Scriptable):
        return Walk(0)
    answers = []
    for told in await screen.driver.evaluate(RUNNER, source, SHARED):
        if "error" in told:
            raise UsageError(f"The walker qa/walkers/{path.name} failed: {told['error']}")
        try:
            answers.append(answer := _Answer.model_validate(told))
            for suspect in answer.suspects:
                _word([suspect])
        except ValidationError as error:
            raise UsageError(
                f"The walker qa/walkers/{path.name} gave a wrong answer: {explain(error, told)}"
            ) from error
    suspects = [suspect for answer in answers for suspect in answer.suspects]
    return Walk(sum(answer.examined for answer in answers), await faults_of(screen, suspects, _word))


def _word(suspects: Sequence[Suspect]) -> Wording:
    return WORDING.validate_python(suspects[0].facts)
