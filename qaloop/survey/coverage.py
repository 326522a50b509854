"""Stores the code that a night reaches, and knows which of it changed since the last night."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from qaloop.core import code
from qaloop.core.code import FileReach, Outline
from qaloop.core.events import CodeNotMeasured
from qaloop.engine.stage import Stage
from qaloop.tracker.tracker import Tracker

STORE_SECONDS = 10
"""A round that is killed loses no more than this."""


class NightCoverage:
    def __init__(self, stage: Stage, tracker: Tracker, night: int) -> None:
        self._stage, self._code, self._night = stage, tracker.code, night
        self._changed: dict[str, set[int]] = {}
        self._nights_commit = tracker.nights.get(night).commit
        self._fixed: set[str] = set()
        """Files that tonight's fixes have changed, whose lines no longer fit those of earlier rounds."""
        self._stored_pieces: set[str] = set()
        self._stored_outlines: dict[str, Outline] = {}
        self._stored_at = time.monotonic()
        self._has_listed_unloaded = False
        self._told: set[str] = set()

    async def start(self) -> None:
        """Before the first clean start."""
        if self._stage.project.config.survey.coverage:
            await self._stage.measure_code()
            self._changed = self._changed_since(self._code.commit_before(self._night))
            self._fixed = set(self._changed_since(self._nights_commit))
            self._code.forget_old_details()

    def steer_to(self, changed: dict[str, set[int]]) -> None:
        """Takes these lines for the changed ones."""
        self._changed = changed

    async def take(self) -> frozenset[str]:
        """The pieces that ran since the last take."""
        pieces = await self._stage.code.take()
        if time.monotonic() - self._stored_at >= STORE_SECONDS:
            await self._store()
        return pieces

    async def close(self) -> None:
        await self._stage.code.take()
        await self._store()

    def is_changed(self, piece: str) -> bool:
        """Whether it begins on a line that is new or was edited since the last night."""
        return code.line_of(piece) in self._changed.get(code.file_of(piece), ())

    def changed_files(self) -> frozenset[str]:
        return frozenset(self._changed)

    @staticmethod
    def file_of(piece: str) -> str:
        return code.file_of(piece)

    async def _store(self) -> None:
        meter = self._stage.code
        if not meter.is_on:
            return
        for gap in sorted(set(meter.gaps()) - self._told):
            self._told.add(gap)
            self._stage.emit(CodeNotMeasured(text=gap))
        fresh = defaultdict(set)
        for piece in meter.reached - self._stored_pieces:
            fresh[code.file_of(piece)].add(code.position_of(piece))
        files = [
            FileReach(outline=outline, reached=frozenset(fresh[file]))
            for file, outline in meter.outlines.items()
            if file in fresh or self._stored_outlines.get(file) is not outline
        ]
        if meter.outlines and not self._has_listed_unloaded:
            self._has_listed_unloaded = True
            unloaded = await asyncio.to_thread(meter.unloaded, self._code.names(self._night))
            files += [FileReach(outline=outline, reached=frozenset()) for outline in unloaded]
        if files := [each for each in files if self._fits_the_night(each.outline.file)]:
            self._code.add(self._night, files)
        self._stored_pieces, self._stored_outlines = set(meter.reached), dict(meter.outlines)
        self._stored_at = time.monotonic()

    def _fits_the_night(self, file: str) -> bool:
        """After a fix, a built file may be another as well."""
        return not self._fixed or (file not in self._fixed and self._stage.code.own.is_source(file))

    def _changed_since(self, before: str | None) -> dict[str, set[int]]:
        workspace = self._stage.sandbox.context.workspace
        source = workspace.source
        if not (source and before and source.git.resolve(before)):
            return {}
        own, changed = self._stage.code.own, {}
        folder = workspace.project.root.resolve().relative_to(source.repository.resolve())
        names = {(folder / name).as_posix(): name for name in own.files}
        for diff in source.git.changed_files(before, self._stage.commit or source.base_commit):
            if (name := names.get(diff.path)) and (lines := source.git.changed_lines(diff)):
                changed[name] = lines
        return changed


@asynccontextmanager
async def measuring(stage: Stage, tracker: Tracker, night: int) -> AsyncIterator[NightCoverage]:
    coverage = NightCoverage(stage, tracker, night)
    await coverage.start()
    try:
        yield coverage
    finally:
        await coverage.close()
