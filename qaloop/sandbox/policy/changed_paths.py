"""Which files a command changes, and whether they are inside the work tree."""

import os
from collections.abc import Iterator
from glob import glob
from itertools import pairwise
from pathlib import Path
from typing import Literal

from qaloop.sandbox.policy.rules import Rule
from qaloop.sandbox.policy.shell_parser import TEMP, Invocation, Word
from qaloop.sandbox.policy.wrappers import program_of, starts_of_find

Location = Literal["unknown", "outside", "git", "whole", "inside"]
_WORST_FIRST: tuple[Location, ...] = ("unknown", "outside", "git", "whole", "inside")

_DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr")
_OUTPUT_OPTIONS = ("--output", "--outDir", "--out-dir", "--outfile", "--target-directory", "-fprint", "-fls")
_FOLDER_OPTIONS = ("-C", "-o", "-d", "--prefix", "--cwd", "--dir", "--directory", "--git-dir", "--work-tree")
_FIND_FILTERS = ("-name", "-iname", "-path", "-ipath", "-regex", "-empty", "-newer")


class PathClassifier:
    def __init__(self, top: Path, folder: Path) -> None:
        """Commands start in `folder`."""
        self._top = top.resolve()
        self._folder = folder.resolve()

    def classify(self, word: Word, call: Invocation, follows_link: bool = True) -> Location:
        """The worst location that the word could name, over each folder in which the call might run."""
        locations = set()
        for route in call.routes:
            steps = (word,) if word.text.startswith("/") else (*route, word)
            if not all(step.is_known for step in steps):
                return "unknown"
            path = os.path.join(self._folder, *(step.text for step in steps))  # noqa: PTH118 (keeps a last "/")
            locations |= {self._classify_path(each, follows_link) for each in (path, *glob(path))}  # noqa: PTH207
        return min(locations, key=_WORST_FIRST.index)

    def _classify_path(self, path: str, follows_link: bool) -> Location:
        if path in _DEVICES or Path(os.path.normpath(path)).is_relative_to(TEMP):
            return "inside"
        folder, name = os.path.split(path)
        if name in ("*", ".*", "**"):
            path = folder
        if follows_link or name in ("", ".", "..", "*", ".*", "**"):
            real = Path(os.path.realpath(path))
        else:
            real = Path(os.path.realpath(folder), name)
        if not real.is_relative_to(self._top):
            return "outside"
        if ".git" in real.relative_to(self._top).parts:
            return "git"
        return "whole" if self._folder.is_relative_to(real) else "inside"


def changed_by(call: Invocation, rule: Rule) -> Iterator[Word]:
    """The files and folders that a call changes, but for its redirections."""
    arguments = call.words[1:]
    options = _OUTPUT_OPTIONS if rule.class_ == "read" else (*_OUTPUT_OPTIONS, *_FOLDER_OPTIONS, "-t")
    yield from (value for option, value in pairwise(arguments) if option.text in options)
    for word in arguments:
        option, _, value = word.text.partition("=")
        if value and option in options:
            yield Word(value.replace("~", "/~", value.startswith("~")), word.is_known)
    if rule.class_ != "read" and not rule.writes and any(call.routes):
        yield Word("(its files)")
    if rule.writes and program_of(call) == "find":
        is_filtered = any(word.text in _FIND_FILTERS for word in arguments)
        yield from (
            Word(each.text + "/(found)" * is_filtered, each.is_known) for each in starts_of_find(call)
        )
    elif rule.writes:
        files = [word for word in arguments if not word.text.startswith("-")]
        if program_of(call) == "sed":
            files = files[1:]  # Its script, which may well begin with a slash.
        yield from files if rule.writes == "all" else files[-1:]
