"""Builds and starts the commits of a fix round, and runs the gate on them, each time on a clean checkout."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from qaloop.core.errors import UsageError
from qaloop.core.events import Emit
from qaloop.core.receipt import Check
from qaloop.core.text import shortened
from qaloop.engine.stage import Stage, open_stage
from qaloop.gate.baseline import Baseline
from qaloop.gate.checks import listed, passed, refused
from qaloop.process.programs import CommandResult
from qaloop.sandbox.scratch_repo import ScratchRepo
from qaloop.sandbox.workspace import Workspace, copy_files, gate_files

MOST_OUTPUT_SHOWN = 2500


class CommitRunner:
    def __init__(self, stage: Stage, baseline: Baseline, cache: Path) -> None:
        """`cache` is a folder for results that later rounds of the night reuse."""
        self.stage, self.baseline, self.cache = stage, baseline, cache
        self._copied = {baseline.base}
        self._red: dict[str, str] = {}
        cache.mkdir(exist_ok=True)

    async def load(self, commit: str) -> None:
        """Raises `AppError` if it does not build."""
        if commit not in self._copied:
            self.baseline.repo.copy_to(commit, self.stage.sandbox.work_tree.top)
            self._copied.add(commit)
        await self.stage.load(commit)

    def copy_gate_scripts(self) -> None:
        """Takes the gate's scripts from the user's checkout, whether or not they are committed."""
        project = self.baseline.project
        given = [path for path in gate_files(project) if path in self.baseline.gate_scripts.found]
        copy_files(given, project.given, self.stage.sandbox.code)

    async def gate(self, commit: str) -> Check:
        """Runs the gate. A failure is cached for the round, and a pass for the night."""
        tree = self.baseline.repo.git.tree_of(commit)
        was_green = self.cache / f"green-{tree}"
        if not (was_green.exists() or tree in self._red):
            if why := await self._run_gate(commit):
                self._red[tree] = why
            else:
                was_green.touch()
        if tree in self._red:
            return refused("gate", self._red[tree])
        return passed("gate", f"`{self.baseline.config.gate}` exited with 0.")

    async def _run_gate(self, commit: str) -> str | None:
        config = self.baseline.config
        await self.load(commit)
        self.copy_gate_scripts()
        scripts = self._scripts()
        result = await self.stage.sandbox.run("gate", config.gate or "false", config.gate_timeout)
        if result.exit_code != 0:
            return f"`{config.gate}` {summary_of(result)}"
        rewritten = [path for path, content in self._scripts().items() if content != scripts[path]]
        touched = [*rewritten, *result.strayed]
        return f"It exited with 0, but {listed(touched)} changed while it ran." if touched else None

    def _scripts(self) -> dict[str, bytes | None]:
        files = {path: self.stage.sandbox.code / path for path in self.baseline.gate_scripts.found}
        return {path: file.read_bytes() if file.is_file() else None for path, file in files.items()}


def summary_of(result: CommandResult) -> str:
    return f"{result.ending}.\n{shortened(result.output, MOST_OUTPUT_SHOWN)}".strip()


@contextmanager
def open_baseline(workspace: Workspace, base: str) -> Iterator[Baseline]:
    if not workspace.source:
        raise UsageError("A fix needs a git repository with a commit.")
    with TemporaryDirectory(dir=workspace.folder, prefix="scratch-") as folder:
        yield Baseline(workspace.project, ScratchRepo(Path(folder), workspace.source), base)


@asynccontextmanager
async def open_commit_runner(workspace: Workspace, base: str, emit: Emit) -> AsyncIterator[CommitRunner]:
    with open_baseline(workspace, base) as baseline:
        async with open_stage(workspace, emit, base) as stage:
            yield CommitRunner(stage, baseline, workspace.top / "fix-cache")
