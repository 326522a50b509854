"""Which of the changed lines ran on the head, and which sequences are likeliest to run them."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping

from pathspec import GitIgnoreSpec

from qaloop.core import code
from qaloop.core.code import Outline
from qaloop.core.diffs import Reach
from qaloop.core.sequences import KeptSequence
from qaloop.diff.commits import Commits
from qaloop.engine.code.meter import CodeMeter
from qaloop.engine.code.own_code import SOURCES
from qaloop.engine.code.unloaded import NOT_THE_APP
from qaloop.survey.sequences.novelty import kind_of

FAR = 10**6
NEAR = 15
"""Lines. The corpus may be from an older commit, and keeps only what a sequence was the first to reach."""
_SAYS_NOTHING = re.compile(r"\s*(#|//|/\*|\*|[\])};,]*\s*$)")


class ChangedCode:
    def __init__(self, commits: Commits, meter: CodeMeter, tests: Iterable[str]) -> None:
        self._commits, self._meter = commits, meter
        left_out = GitIgnoreSpec.from_lines([*NOT_THE_APP, *tests, "*.md", "*.rst"])
        self._is_beside_the_app = left_out.match_file
        self._lines: dict[str, list[int]] = {}

    def reach(self, with_unloaded: bool = False) -> Reach:
        """Without `with_unloaded`, which takes a while, files that nothing loaded count as unmeasured."""
        meter, reached, missed, unmeasured = self._meter, 0, {}, []
        outlines = dict(meter.outlines)
        if with_unloaded and meter.is_on:
            outlines |= {
                each.file: each for each in meter.unloaded(meter.own.files.keys() - self._commits.changed)
            }
        for file, lines in self._commits.changed.items():
            if file in outlines and lines:
                ran = _lines_that_ran(outlines[file], self._telling_lines(file), meter.reached)
                reached += sum(ran.values())
                if left := [line for line, has_run in ran.items() if not has_run]:
                    missed[file] = left
                if len(ran) < len(self._telling_lines(file)):
                    unmeasured.append(file)
            elif not self._is_beside_the_app(file):
                unmeasured.append(file)
        return Reach(reached=reached, missed=missed, unmeasured=tuple(unmeasured))

    def _telling_lines(self, file: str) -> list[int]:
        if file not in self._lines:
            texts = self._commits.read(self._commits.head, file).split("\n")
            changed = (line for line in sorted(self._commits.changed[file]) if line <= len(texts))
            self._lines[file] = [line for line in changed if not _SAYS_NOTHING.match(texts[line - 1])]
        return self._lines[file]


def _lines_that_ran(outline: Outline, lines: list[int], reached: set[str]) -> dict[int, bool]:
    """A line on which no piece begins belongs to the piece before it, but not in a template."""
    has_run: dict[int, bool] = {}
    for piece in (f"{outline.file}:{position}" for position in outline.positions):
        has_run[code.line_of(piece)] = has_run.get(code.line_of(piece), False) or piece in reached
    has_run = {each.line: f"{outline.file}:{each.entry}" in reached for each in outline.functions} | has_run
    starts, is_source = sorted(has_run), outline.file.endswith(SOURCES)
    return {
        line: has_run[starts[max(bisect_right(starts, line) - 1, 0)]]
        for line in lines
        if is_source or line in has_run
    }


def distance(sequence: KeptSequence, changed: Mapping[str, set[int]]) -> int:
    """In lines, between what it reached and the nearest change. `FAR` if it reached no changed file."""
    pieces = (each.removeprefix("code ") for each in sequence.reached if kind_of(each) == "code")
    gaps = (
        abs(code.line_of(piece) - line) for piece in pieces for line in changed.get(code.file_of(piece), ())
    )
    return min(gaps, default=FAR)
