"""What each of a project's files is to the harness: a test, a requirement, or source."""

import re
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from qaloop.core.config.sections import FixConfig
from qaloop.core.project import RULES_FOLDER

OWN_WALKERS = "qa/walkers"

_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|vue|svelte|rb|go|rs|php|java|kt|cs|exs?|swift|sh|bats)$")
_NAMED_AS_TEST = re.compile(r"^test[_.-]|^tests\.|[_.-](test|spec)\.|[a-z]Tests?\.")
_DECLARES_TESTS = re.compile(
    r"""^\s*((async )?def test|(await )?(it|test|describe)(\.\w+)*\s*\(?\s*["'`]"""
    r"|#\[(\w+::)?test|func Test)",
    re.M,
)
_FOR_SUPPORT = re.compile(r"(^|/)(fixtures?|__fixtures__|testdata|__snapshots__|node_modules)/|conftest\.py$")


class FileKinds:
    """Paths are from the project's folder."""

    def __init__(self, config: FixConfig) -> None:
        self._tests = GitIgnoreSpec.from_lines([*config.tests, "conftest.py"])
        self._requirements = config.requirements

    def is_among_tests(self, path: str) -> bool:
        """Their helpers and data too."""
        return self._tests.match_file(path)

    def may_hold_tests(self, path: str) -> bool:
        return self.is_among_tests(path) and is_code(path) and not _FOR_SUPPORT.search(path)

    def is_requirement(self, path: str) -> bool:
        place = self._requirements
        return place is not None and (
            PurePosixPath(path).is_relative_to(place)
            or GitIgnoreSpec.from_lines([f"/{place}"]).match_file(path)
        )

    def is_source(self, path: str) -> bool:
        is_check = any(map(PurePosixPath(path).is_relative_to, (OWN_WALKERS, RULES_FOLDER)))
        return not (self.is_among_tests(path) or self.is_requirement(path) or is_check)


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def is_named_as_test(path: str) -> bool:
    return bool(_NAMED_AS_TEST.search(PurePosixPath(path).name))


def declares_tests(text: str) -> bool:
    return bool(_DECLARES_TESTS.search(text))
