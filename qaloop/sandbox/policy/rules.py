"""The rules: the project's own in `qa/policy.toml`, and then the shipped ones."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from qaloop.core.documents import load_document, parse_toml
from qaloop.core.record import Record

CommandClass = Literal[
    "read",
    "build",
    "test",
    "edit",  # writes in the work tree
    "project-install",
    "install",  # on the machine
    "push",
    "delete",  # outside the work tree
    "outside",  # any other change there
    "discard",
    "network",
    "system",
    "secret",
    "unparsed",
    "unknown",
]
ALLOWED: tuple[CommandClass, ...] = ("read", "build", "test", "edit", "project-install")

_Text = Annotated[str, Field(pattern=r"\S")]


class Rule(Record):
    name: _Text
    class_: CommandClass = Field(alias="class")
    """Decides whether the command is allowed."""
    commands: tuple[_Text, ...] = Field(min_length=1)
    """Each is a program and the first words after it, options aside. A word may be a glob."""
    with_: tuple[_Text, ...] = Field((), alias="with")
    """If given, one of these must be among the arguments. `-f` is also found in `-rf`."""
    writes: Literal["all", "last"] | None = None
    """Which arguments are files that it changes; they must be in the work tree."""
    reason: _Text

    def names(self, words: Sequence[str]) -> bool:
        patterns = (command.split() for command in self.commands)
        return any(len(each) <= len(words) and all(map(fnmatchcase, words, each)) for each in patterns)

    def is_met_by(self, arguments: Sequence[str]) -> bool:
        letters = [f"-{letter}" for each in arguments if re.fullmatch(r"-[a-zA-Z]+", each) for letter in each]
        names = [each.partition("=")[0] for each in arguments if each.startswith("--")]
        given = (*arguments, *letters, *names)
        return not self.with_ or any(fnmatchcase(each, pattern) for each in given for pattern in self.with_)


class RuleBook(Record):
    rules: tuple[Rule, ...] = ()
    options: dict[str, tuple[str, ...]] = {}
    """For a program, its options that take a value and may stand before its subcommand."""


def load_rules(path: Path) -> RuleBook:
    return load_document(path, parse_toml, RuleBook)
