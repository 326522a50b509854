"""The files, functions and routes that a night did not reach."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from qaloop.core.code import FileReach, Function, Route

ANSWERING_METHODS = ("get", "dispatch")
"""A class with neither may have answered through its base class alone."""

Candidate = tuple[FileReach, Function]


@dataclass(frozen=True)
class MissedCode:
    """Of one file."""

    file: str
    pieces: int
    reached: int
    functions: tuple[Function, ...]
    routes: tuple[Route, ...]


def missed_code(files: Sequence[FileReach]) -> list[MissedCode]:
    """The files with most left to reach come first."""
    handlers: dict[str, list[Candidate]] = defaultdict(list)
    for file in files:
        for function in file.outline.functions:
            for name in {function.name, *function.name.split(".")[-2:]}:
                handlers[name].append((file, function))
    missed = []
    for file in files:
        outline = file.outline
        functions = [each for each in outline.functions if each.entry not in file.reached]
        routes = [each for each in outline.routes if _is_missed(each, file, handlers[each.handler])]
        if routes or outline.positions - file.reached:
            missed.append(
                MissedCode(
                    outline.file,
                    len(outline.positions),
                    len(file.reached),
                    tuple(sorted(functions, key=lambda each: (each.line, each.name))),
                    tuple(sorted(routes, key=lambda each: (each.line, each.pattern))),
                )
            )
    return sorted(missed, key=lambda each: (each.reached - each.pieces, each.file))


def _is_missed(route: Route, declared_in: FileReach, candidates: Sequence[Candidate]) -> bool:
    """A handler is found by its name. Where that leaves doubt, nothing is claimed."""
    candidates = [each for each in candidates if each[0] is declared_in] or candidates
    if any(function.entry in file.reached for file, function in candidates):
        return False
    return any(
        function.name == route.handler or function.name.split(".")[-1] in (route.handler, *ANSWERING_METHODS)
        for _, function in candidates
    )
