"""What V8's block coverage says of a script, in a browser or in Node."""

from collections.abc import Sequence
from dataclasses import dataclass

from typing_extensions import TypedDict  # Before Python 3.12, pydantic takes no other.


class Range(TypedDict):
    """Offsets count UTF-16 code units."""

    startOffset: int
    endOffset: int
    count: int


class FunctionRun(TypedDict):
    """As V8 sends it, since a move may bring thousands. The first range is the whole function."""

    ranges: list[Range]
    isBlockCoverage: bool


@dataclass(frozen=True)
class Script:
    url: str
    text: str
    is_inline: bool = False


@dataclass(frozen=True)
class ScriptRun:
    script: Script
    functions: Sequence[FunctionRun]
    """Each comes before those inside it."""
