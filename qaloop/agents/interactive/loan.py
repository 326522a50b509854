"""How a round's process tells `qaloop mcp --rounds` where its tools are."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from pydantic import ValidationError

from qaloop.core.record import Record

TAKE = "round_take"
RETURN = "round_return"
OVER = "The round is over."
_FILE = "loan.json"


class Loan(Record):
    address: str
    pid: int


@contextmanager
def on_loan(state_folder: Path, address: str) -> Iterator[None]:
    draft = state_folder / f"{_FILE}.{os.getpid()}"
    draft.touch(0o600)  # Whoever knows the address can call the tools.
    draft.write_text(Loan(address=address, pid=os.getpid()).model_dump_json())
    file = draft.replace(state_folder / _FILE)
    try:
        yield
    finally:
        file.unlink(missing_ok=True)


def current_loan(state_folder: Path) -> Loan | None:
    """A round that was killed leaves its file behind."""
    with suppress(OSError, ValidationError):
        loan = Loan.model_validate_json((state_folder / _FILE).read_bytes())
        return loan if psutil.pid_exists(loan.pid) else None
    return None
