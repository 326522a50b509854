"""What must outlive a round is kept on disk, since each round is a new process."""

import json
import secrets
from pathlib import Path
from typing import TypeVar

from qaloop.core.record import Record

Kept = TypeVar("Kept", bound=Record)


def remember(file: Path, record: Record) -> None:
    """Whole or not at all. Through `json`, which unlike pydantic takes file names that are not UTF-8."""
    draft = file.with_name(f".{secrets.token_hex(4)}")
    draft.write_text(json.dumps(record.model_dump(), default=_plain))
    draft.replace(file)


def recall(file: Path, kind: type[Kept]) -> Kept | None:
    try:
        return kind.model_validate(json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError):  # What another version left can be made again.
        return None


def _plain(value: object) -> object:
    return sorted(value) if isinstance(value, frozenset) else str(value)
