"""The project's requirements, in passages small enough to hand to a model."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from qaloop.core.text import printable
from qaloop.sandbox.git import ask_git
from qaloop.sandbox.workspace import Workspace

SUFFIXES = (".md", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".feature")
MOST_FILES = 200
LONGEST_PASSAGE = 3_000
SHORTEST_QUOTE = 15
"""Characters. A word or two is found in any text."""


@dataclass(frozen=True)
class Passage:
    file: str
    text: str

    @property
    def title(self) -> str:
        return f"{self.file}: {self.text.splitlines()[0].strip('# ')[:60]}"


@dataclass(frozen=True)
class Requirements:
    passages: tuple[Passage, ...] = ()

    def nearest(self, to: str, characters: int) -> list[Passage]:
        """As many as fit, those that share the most rare words with `to` first."""
        stems = {passage: _stems(passage.text) for passage in self.passages}
        uses, wanted = Counter(stem for each in stems.values() for stem in each), _stems(to)
        chosen = []
        for passage in sorted(stems, key=lambda each: -sum(1 / uses[stem] for stem in stems[each] & wanted)):
            if len(passage.text) <= characters:
                characters -= len(passage.text)
                chosen.append(passage)
        return chosen

    def file_that_says(self, quote: str) -> str | None:
        return next((passage.file for passage in self.passages if is_quoted(quote, passage.text)), None)


def is_quoted(quote: str, text: str) -> bool:
    """Word for word, whatever the line breaks, punctuation and markup."""
    wanted, words = (" ".join(re.findall(r"[^\W_]+", each.casefold())) for each in (quote, text))
    return len(wanted) >= SHORTEST_QUOTE and wanted in words


def read_requirements(workspace: Workspace) -> Requirements:
    """From the base branch: what a fix added tonight is a model's word, until a person merges it."""
    files = _files(workspace, where) if (where := workspace.project.config.fix.requirements) else ()
    return Requirements(tuple(Passage(name, text) for name, whole in files for text in _passages(whole)))


def _files(workspace: Workspace, where: str) -> Iterator[tuple[str, str]]:
    root, source = workspace.project.root, workspace.source
    if source:
        listed = ask_git(root, "ls-tree", "-r", "-z", "--name-only", source.base_commit, "--", where) or ""
        names = listed.split("\0")
    else:
        found = (root / where, *sorted((root / where).rglob("*")))
        names = [file.relative_to(root).as_posix() for file in found if file.is_file()]
    for name in [name for name in names if name == where or PurePosixPath(name).suffix in SUFFIXES][
        :MOST_FILES
    ]:
        if source:
            yield name, ask_git(root, "show", f"{source.base_commit}:./{name}") or ""
        else:
            yield name, (root / name).read_text(encoding="utf-8", errors="replace")


def _passages(whole: str) -> Iterator[str]:
    """A passage is a section, or as many of its lines as fit."""
    for section in re.split(r"^(?=#{1,3} )", printable(whole).removeprefix("\ufeff"), flags=re.MULTILINE):
        pieces = re.findall(rf".{{1,{LONGEST_PASSAGE}}}(?:\n|\Z)|.{{{LONGEST_PASSAGE}}}", section, re.DOTALL)
        yield from (piece.strip() for piece in pieces if not re.fullmatch(r"\s*(#.*)?\s*", piece))


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{3,}", text.casefold())}
