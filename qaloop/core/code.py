"""The app's code as coverage sees it.

A piece is one statement or branch, named `file:line` or, where a line may hold several, `file:line.number`.
"""

from qaloop.core.record import Record


def file_of(piece: str) -> str:
    return piece.rpartition(":")[0]


def position_of(piece: str) -> str:
    return piece.rpartition(":")[2]


def line_of(piece: str) -> int:
    return int(position_of(piece).partition(".")[0])


class Function(Record):
    name: str
    line: int
    entry: str
    """The position of its first piece."""


class Route(Record):
    """An address that the code declares."""

    pattern: str
    line: int
    handler: str
    """The name of the function or class that answers it."""


class Outline(Record):
    """All that there is to reach in one file."""

    file: str
    positions: frozenset[str] = frozenset()
    functions: frozenset[Function] = frozenset()
    routes: frozenset[Route] = frozenset()
    is_loaded: bool = True
    """If not, its pieces were counted in the source, and may be named otherwise once it is built."""

    def joined(self, other: "Outline") -> "Outline":
        """A file may be known in parts: a page's inline scripts, or a module that is in several bundles."""
        if not (self.is_loaded and other.is_loaded):
            return self if self.is_loaded else other
        return Outline(
            file=self.file,
            positions=self.positions | other.positions,
            functions=self.functions | other.functions,
            routes=self.routes | other.routes,
        )


class FileReach(Record):
    outline: Outline
    reached: frozenset[str]
    """Positions."""


class NightReach(Record):
    night: int
    pieces: int
    reached: int

    @property
    def percent(self) -> int:
        """Rounded down, so that 100 means all."""
        return 100 * self.reached // max(self.pieces, 1)
