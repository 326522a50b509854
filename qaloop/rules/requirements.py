"""The project's requirements, in passages small enough to hand to a model."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from qaloop.core.documents import decode, read_text
from qaloop.core.errors import UsageError
from qaloop.core.requirements_readme import without_readme
from qaloop.core.text import one_line, printable
from qaloop.sandbox.git import GitError, Repository, ask_git
from qaloop.sandbox.workspace import Workspace

SUFFIXES = (".md", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".feature")
MOST_FILES = 200
LONGEST_PASSAGE = 3_000
SHORTEST_QUOTE = 15
"""Characters. A word or two is found in any text."""
_SENTENCE_END = re.compile(r"[.!?;](?=\W|$)|\n\s*\n|\||^\s*(?:[-*+]|\d+[.)])\s|^#.*", re.MULTILINE)
"""Or that of a list's item, a table's cell or a heading."""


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
    problems: tuple[str, ...] = ()
    """For the user: what could not be found or read."""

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

    def citation(self, because: str) -> str:
        """The quote with its file, or nothing if no requirement says that. A file's name may lead.

        It must be whole sentences, since a part of one may say the opposite.
        """
        quote = re.sub(r"^\S+\.\w+:\s+", "", because)
        file = next((each.file for each in self.passages if _are_sentences_of(quote, each.text)), None)
        return f'{file}: "{one_line(quote, 500)}"' if file else ""


def is_quoted(quote: str, text: str) -> bool:
    """Word for word, whatever the line breaks, punctuation and markup."""
    return len(_words(quote)) >= SHORTEST_QUOTE and _words(quote) in _words(text)


def _are_sentences_of(quote: str, text: str) -> bool:
    sentences = list(filter(None, map(_words, _SENTENCE_END.split(text))))
    runs = (accumulate(sentences[at:], "{} {}".format) for at in range(len(sentences)))
    return is_quoted(quote, text) and any(_words(quote) in run for run in runs)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def read_requirements(workspace: Workspace) -> Requirements:
    """From the base branch: what a fix added tonight is a model's word, until a person merges it."""
    if not (where := workspace.project.config.fix.requirements):
        return Requirements()
    root = workspace.project.root
    everything = _names(workspace, where)
    names = [name for name in everything if _is_text(name) or root / name == root / where]
    passages, problems = [], []
    for name in names[:MOST_FILES]:
        try:
            passages += [Passage(name, text) for text in _passages(without_readme(_read(workspace, name)))]
        except (UsageError, GitError) as error:
            problems.append(f"A requirements file is left out. {error}")
    if everything and not names:
        problems.append(f'fix.requirements names "{where}", where no file ends in {", ".join(SUFFIXES)}.')
    elif not (everything or _in_checkout(root, where)):
        problems.append(f'fix.requirements names "{where}", but there is no such file or folder in {root}.')
    return Requirements(tuple(passages), tuple(problems))


def _names(workspace: Workspace, where: str) -> list[str]:
    """`where` is a file, a folder or a pattern."""
    root, source = workspace.project.root, workspace.source
    if not source:
        found = (file for place in _in_checkout(root, where) for file in (place, *sorted(place.rglob("*"))))
        return [os.path.relpath(file, root) for file in found if file.is_file()]
    listing = ("ls-tree", "-r", "-z", "--name-only", source.base_commit, "--")
    if listed := ask_git(root, *listing, where):
        return listed.split("\0")[:-1]
    return list(
        GitIgnoreSpec.from_lines([f"/{where}"]).match_files((ask_git(root, *listing) or "").split("\0")[:-1])
    )


def _in_checkout(root: Path, where: str) -> list[Path]:
    if (root / where).exists():
        return [root / where]
    with suppress(ValueError, NotImplementedError):  # It is no pattern.
        return sorted(root.glob(where))
    return []


def _is_text(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in SUFFIXES


def _read(workspace: Workspace, name: str) -> str:
    root, source = workspace.project.root, workspace.source
    if not source:
        return read_text(root / name)
    return decode(os.fsencode(Repository(root).read(f"{source.base_commit}:./{name}")), name)


def _passages(whole: str) -> Iterator[str]:
    """A passage is a section, or as many of its lines as fit."""
    for section in re.split(r"^(?=#{1,3} )", printable(whole), flags=re.MULTILINE):
        pieces = re.findall(rf".{{1,{LONGEST_PASSAGE}}}(?:\n|\Z)|.{{{LONGEST_PASSAGE}}}", section, re.DOTALL)
        yield from (piece.strip() for piece in pieces if not re.fullmatch(r"\s*(#.*)?\s*", piece))


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{3,}", text.casefold())}
