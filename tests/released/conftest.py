"""What was released keeps working. These tests use only the public surface.

A release's folder holds what that release gave. `QALOOP_RECORD=1 pytest tests/released` adds the folder of
the installed version; those of earlier releases are never made again.
"""

import re

import pytest

from tests.released.project import HERE, RECORDING


@pytest.fixture
def still_has():
    """`still_has(name, lines)` fails if a release had a line under that name which is now missing."""

    def still_has(name, lines):
        lines = set(lines)
        if RECORDING:
            RECORDING.mkdir(exist_ok=True)
            (RECORDING / f"{name}.txt").write_text("".join(f"{line}\n" for line in sorted(lines)))
        recorded = {line for file in HERE.glob(f"*/{name}.txt") for line in file.read_text().splitlines()}
        assert recorded and sorted(_by_first_kind(recorded) - _by_first_kind(lines)) == []

    return still_has


def _by_first_kind(lines):
    """A list of kinds may grow. Each that was released has a "may be" line of its own."""
    return {re.sub(r"<(\w+)\|[\w|]+>", r"<\1>", line) for line in lines}
