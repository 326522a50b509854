"""The files in a ticket's folder."""

import shutil
from pathlib import Path

from qaloop.core.evidence import Capture
from qaloop.core.tickets import Ticket


def write_files(ticket: Ticket, capture: Capture) -> None:
    """Call it before the transaction commits, so that no ticket is ever without its files."""
    evidence = ticket.evidence.folder
    shutil.rmtree(evidence, ignore_errors=True)  # Left by an earlier proof, or by a write that was killed.
    evidence.mkdir(parents=True, exist_ok=True)
    for name, content in capture.files().items():
        _write(evidence / name, content)
    _write(ticket.flow_file, ticket.finding.flow.to_json().encode())


def prune_evidence(expendable: list[Ticket], kept: list[Ticket], most_bytes: int) -> None:
    """Removes the evidence of `expendable` tickets, longest untouched first, until all of it fits."""
    sizes = {ticket.id: _size(ticket.evidence.folder) for ticket in (*expendable, *kept)}
    excess = sum(sizes.values()) - most_bytes
    for ticket in sorted(expendable, key=lambda ticket: ticket.history[-1].at):
        if excess > 0 and sizes[ticket.id]:
            shutil.rmtree(ticket.evidence.folder)
            excess -= sizes[ticket.id]


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("*"))


def _write(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}")
    draft.write_bytes(content)
    draft.replace(path)
