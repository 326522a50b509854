"""Finding the flows that a path stands for."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from qaloop.core.documents import read_text
from qaloop.core.errors import UsageError

NEVER_SEARCHED = ("fixtures", "node_modules")


def json_files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in NEVER_SEARCHED:
            continue
        if path.is_dir() and not path.is_symlink():
            yield from json_files_in(path)
        elif path.suffix == ".json" and path.is_file():
            yield path


def is_other_data(path: Path) -> bool:
    """Sound JSON with no steps. A file that cannot be read may be a flow, and loading it will say why not."""
    with suppress(UsageError, ValueError, RecursionError):
        document = json.loads(read_text(path))
        return not (isinstance(document, dict) and "steps" in document)
    return False
