"""The stage on which fixes are judged. Each run begins on a clean checkout."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from qaloop.core.errors import UsageError
from qaloop.core.events import Emit
from qaloop.core.receipt import Check
from qaloop.core.text import shortened
from qaloop.engine.stage import Stage, open_stage
from qaloop.gate.checks import listed, passed, refused
from qaloop.gate.grounds import Grounds
from qaloop.gate.ledger import Ledger
from qaloop.process.programs import CommandResult
from qaloop.sandbox.workspace import Workspace, copy_files, gate_files

MOST_OUTPUT_SHOWN = 2500


class Rig:
    def __init__(self, stage: Stage, grounds: Grounds, notes: Path) -> None:
        """`notes` is a folder for what one round learns and the next need not find out again."""
        self.stage, self.grounds, self.notes = stage, grounds, notes
        self._lent = {grounds.base}
        self._red: dict[str, str] = {}
        notes.mkdir(exist_ok=True)

    async def load(self, commit: str) -> None:
        """Raises `AppError` if it does not build."""
        if commit not in self._lent:
            self.grounds.ledger.lend(commit, self.stage.sandbox.work_tree.top)
            self._lent.add(commit)
        await self.stage.load(commit)

    def lay_gate(self) -> None:
        """The gate's script is the checkout's, committed or not."""
        project = self.grounds.project
        given = [path for path in gate_files(project) if path in self.grounds.gate_scripts.found]
        copy_files(given, project.given, self.stage.sandbox.code)

    async def gate(self, commit: str) -> Check:
        """The same files are not gated twice in a round, nor twice in a night once they have passed."""
        tree = self.grounds.ledger.git("rev-parse", f"{commit}^{{tree}}").strip()
        was_green = self.notes / f"green-{tree}"
        if not (was_green.exists() or tree in self._red):
            if why := await self._run_gate(commit):
                self._red[tree] = why
            else:
                was_green.touch()
        if tree in self._red:
            return refused("gate", self._red[tree])
        return passed("gate", f"`{self.grounds.config.gate}` exited with 0.")

    async def _run_gate(self, commit: str) -> str | None:
        config = self.grounds.config
        await self.load(commit)
        self.lay_gate()
        scripts = self._scripts()
        result = await self.stage.sandbox.run("gate", config.gate or "false", config.gate_timeout)
        if result.exit_code != 0:
            return f"`{config.gate}` {told(result)}"
        rewritten = [path for path, content in self._scripts().items() if content != scripts[path]]
        touched = [*rewritten, *result.strayed]
        return f"It exited with 0, but {listed(touched)} changed while it ran." if touched else None

    def _scripts(self) -> dict[str, bytes | None]:
        files = {path: self.stage.sandbox.code / path for path in self.grounds.gate_scripts.found}
        return {path: file.read_bytes() if file.is_file() else None for path, file in files.items()}


def told(result: CommandResult) -> str:
    return f"{result.ending}.\n{shortened(result.output, MOST_OUTPUT_SHOWN)}".strip()


@asynccontextmanager
async def open_rig(workspace: Workspace, base: str, emit: Emit) -> AsyncIterator[Rig]:
    if not workspace.source:
        raise UsageError("A fix needs a git repository with a commit.")
    with TemporaryDirectory(dir=workspace.folder, prefix="ledger-") as folder:
        grounds = Grounds(workspace.project, Ledger(Path(folder), workspace.source), base)
        async with open_stage(workspace, emit, base) as stage:
            yield Rig(stage, grounds, workspace.top / "fix-notes")
