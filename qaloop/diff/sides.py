"""The running copies of the app: one of each commit, and a second of the base, which shows what varies."""

import re
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import cast

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import ActionError, AppError, CannotRun, UsageError
from qaloop.core.events import Emit, Progress
from qaloop.core.record import now
from qaloop.core.urls import origin_of
from qaloop.diff.commits import Commits
from qaloop.diff.eligibility import why_not_comparable
from qaloop.diff.tracing_player import TracingPlayer
from qaloop.engine.stage import Stage, open_stage
from qaloop.proof.budget import TimeBudget
from qaloop.rules.rule import Rule
from qaloop.sandbox.context import SandboxContext
from qaloop.sandbox.workspace import Workspace
from qaloop.survey.context import SurveyContext
from qaloop.survey.coverage import NightCoverage
from qaloop.survey.sequences.fuzzer import Fuzzer
from qaloop.tracker.tracker import Tracker

SHRINKING = timedelta(seconds=20)
SHORTEST_ID = 7
"""Of a commit, as an app may show it."""


@dataclass(frozen=True, eq=False)
class Side:
    name: str
    """The commit, for people."""
    stage: Stage
    context: SurveyContext
    fuzzer: Fuzzer

    @property
    def player(self) -> TracingPlayer:
        return cast(TracingPlayer, self.fuzzer.player)


class Sides:
    base: Side
    head: Side

    def __init__(
        self, workspace: Workspace, commits: Commits, rng: Random, emit: Emit, stack: AsyncExitStack
    ) -> None:
        self.commits, self.emit = commits, emit
        self.budget = TimeBudget(timedelta())
        """The time for comparing. Builds do not use it up."""
        self._workspace, self._rng, self._stack = workspace, rng, stack
        folder = Path(stack.enter_context(TemporaryDirectory(dir=workspace.folder, prefix="diff-")))
        self.tracker = Tracker(workspace.project.model_copy(update={"root": folder}))
        """Its own, so that the nights' map and coverage stay as they are."""
        self._night = self.tracker.nights.begin(now(), None, None).id
        self._twin: Side | None = None

    def other(self, side: Side) -> Side:
        return self.head if side is self.base else self.base

    def time_to_shrink(self) -> TimeBudget:
        """A little is granted even at the end, or a flow could be a hundred steps long."""
        left = timedelta(seconds=self.budget.seconds_left)
        return TimeBudget(min(SHRINKING, max(left, SHRINKING / 3)))

    async def twin(self) -> Side:
        """It is seeded last, so a time that it shares with the base is the head's too."""
        if not self._twin:
            began = time.monotonic()
            self._twin = await self._open("twin", self.commits.base)
            await self.start(self._twin)
            self.budget.extend(time.monotonic() - began)
        return self._twin

    async def build(self, rules: Sequence[Rule]) -> None:
        self.base = await self._open("base", self.commits.base, rules)
        self.head = await self._open("head", self.commits.head, rules)

    async def start(self, side: Side) -> None:
        with _blaming(side.name, "does not start"):
            await side.stage.clean_start(DESKTOP)
        if why := side.context.why_not_unattended:
            raise CannotRun(f"Nothing was compared, since {why}.")

    async def _open(self, role: str, commit: str, rules: Sequence[Rule] = ()) -> Side:
        commits, sandbox = self.commits, f"diff-{role}"
        name, workspace = commits.name_of(commit), commits.workspace_for(commit, self._workspace)
        self.emit(Progress(doing=f"building {name}"))
        if commits.scratch and role == "head" and (tree := SandboxContext(workspace, sandbox).work_tree):
            tree.check_out(commits.base)
            commits.scratch.copy_to(commit, tree.top)
        with _blaming(name, "does not build"):
            stage = await self._stack.enter_async_context(open_stage(workspace, self.emit, commit, sandbox))
        coverage = NightCoverage(stage, self.tracker, self._night)
        if role == "head":
            await coverage.start()
        coverage.steer_to(commits.changed)
        context = SurveyContext(stage, self.tracker, self._night, coverage, Random(self._rng.random()))
        if role == "head":
            context.corpus = self.base.context.corpus
        side = Side(name, stage, context, Fuzzer(context, rules, new_player=TracingPlayer))
        side.player.on_sighting = lambda _: None  # A fault that both have must not end the sequence.
        if role == "head":
            side.fuzzer.gestures.count_hits = lambda: context.corpus.hits
        side.player.portable = _Portable(stage, commit)
        return side


class _Portable:
    """Takes a sandbox's ports and folder, and its commit's id, out of a text."""

    def __init__(self, stage: Stage, commit: str) -> None:
        context = stage.sandbox.context
        own = [re.escape(origin_of(stage.sandbox.url))] if stage.sandbox.url else []
        own += [
            re.escape(str(context.layout.folder)),
            *(rf"(?<=:){port}\b" for port in context.ports.values()),
        ]
        self._own = re.compile("|".join(own))
        self._commit = re.compile(rf"{commit[:SHORTEST_ID]}[0-9a-f]*")

    def __call__(self, text: str) -> str:
        return text and self._commit.sub("COMMIT", self._own.sub("", text))


@contextmanager
def _blaming(name: str, trouble: str) -> Iterator[None]:
    try:
        yield
    except (AppError, ActionError) as error:
        raise AppError(f"Nothing was compared, since {name} {trouble}. {error}") from error


@asynccontextmanager
async def open_sides(
    workspace: Workspace, commits: Commits, rules: Sequence[Rule], rng: Random, emit: Emit
) -> AsyncIterator[Sides]:
    """Both are built and seeded, and neither is started."""
    if why := why_not_comparable(workspace.project):
        raise UsageError(f"Two commits cannot run side by side here: {why}.")
    async with AsyncExitStack() as stack:
        sides = Sides(workspace, commits, rng, emit, stack)
        await sides.build(rules)
        yield sides
