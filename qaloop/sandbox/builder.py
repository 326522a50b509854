"""Sets up and builds a work tree, restoring a cached build wherever it can."""

import hashlib
import json
import os
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from pathlib import Path

from filelock import Timeout

from qaloop.core.events import CommandEnded, CommandStarted, Emit, Progress
from qaloop.core.polling import Poll
from qaloop.core.record import Record
from qaloop.sandbox.build_cache import BuildCache, Relocation
from qaloop.sandbox.commands import Commands
from qaloop.sandbox.files import FileStamp, load_record, remove, save_record, stamp_of, stamps_under
from qaloop.sandbox.handover import Handover, Kept, Step

_LOCK_FILE = re.compile(
    r"(^|/)(package-lock\.json|pnpm-lock\.yaml|go\.sum|requirements[^/]*\.txt|[^/]+\.lockb?)$"
)
_NOT_BUILD_OUTPUT = (".git", ".cache", ".npm")


class _SetUp(Record):
    dependencies: str
    left: dict[str, FileStamp]
    """The files that set-up made. Any other untracked file is a build's output, or a stray."""
    empty_folders: tuple[str, ...]


class Builder:
    def __init__(
        self, commands: Commands, tracked: Collection[str], copied: Collection[Path], emit: Emit
    ) -> None:
        self._commands, self._emit = commands, emit
        self._context = commands.context
        self._app, self._layout = self._context.app, self._context.layout
        self._tracked = {f"tree/{path}" for path in tracked}
        self._copied = {str(path.relative_to(self._layout.folder)) for path in copied}
        self._set_up_file = self._layout.metadata / "set-up.json"
        inputs = " ".join([self._app.build or "", *self._app.env.values()])
        self._relocation = Relocation(self._layout.folder, self._context.ports if "{port" in inputs else {})
        self._handover_keys: dict[Step, str] = {}
        """For the steps that are to be kept for the night, or that `doctor` may have done already."""

    async def set_up(self, content: str) -> None:
        """Runs `app.setup`: once for a work tree, and again for a commit whose lock files differ."""
        lock_files = sorted(path for path in self._tracked if _LOCK_FILE.search(path))
        dependencies = _digest([self._hash_of(path) for path in lock_files])
        earlier = load_record(self._set_up_file, _SetUp)
        if earlier and (earlier.dependencies == dependencies or not self._app.setup):
            return
        if earlier:
            self.remove_strays(earlier.left, earlier.empty_folders)
        else:
            self._handover_keys = self._keys_for_handover(content)
        remove(self._set_up_file)
        if kept := self._take_over("setup", self._before_checkout()):
            changed = set(kept.changed_caches)
        else:
            changed = await self._run_setup(is_first=not earlier)
        left = {
            path: stamp for path, stamp in self._stamps().items() if self._cache_of(path) in {None, *changed}
        }
        save_record(
            self._set_up_file,
            _SetUp(dependencies=dependencies, left=left, empty_folders=self.empty_folders()),
        )

    async def seed(self, run: Callable[[], Awaitable[bool]]) -> None:
        """Takes over `doctor`'s seeded data, or calls `run`, which says if all it made is in the sandbox."""
        if self._take_over("seed"):
            return
        untouched = self._handover.stamps() if self._keeps("seed") else {}
        if await run() and self._keeps("seed"):
            self._handover.keep("seed", self._handover_keys["seed"], untouched, self.empty_folders())

    async def _run_setup(self, is_first: bool) -> set[str]:
        """Returns the cache folders that it changed."""
        untouched = self._handover.stamps() if self._keeps("setup") else {}
        if is_first:
            self._restore_caches()
        before = self._stamps()
        await self._commands.require("setup", self._app.setup, has_network=True)
        after = self._stamps()
        changed = set(
            filter(None, (self._cache_of(path) for path in after if after[path] != before.get(path)))
        )
        self._save_caches(after, changed)
        if self._keeps("setup"):
            self._handover.keep(
                "setup", self._handover_keys["setup"], untouched, self.empty_folders(), changed
            )
        elif self._app.setup and not self._context.workspace.hands_over:
            self._handover_keys.pop("seed", None)  # It may depend on what that other set-up made.
        return changed

    def _keeps(self, step: Step) -> bool:
        return self._context.workspace.hands_over and step in self._handover_keys

    def _take_over(self, step: Step, older_than_ns: int | None = None) -> Kept | None:
        if self._context.workspace.hands_over or step not in self._handover_keys:
            return None
        kept = self._handover.find(step)
        if (
            kept
            and kept.key == self._handover_keys[step]
            and self._handover.restore(step, kept, older_than_ns)
        ):
            return kept
        return None

    def _keys_for_handover(self, content: str) -> dict[Step, str]:
        """Taken before any command has changed a copied file."""
        app, context = self._app, self._context
        commands: dict[Step, str | None] = {"setup": app.setup, "seed": app.seed}
        steps = [step for step in commands if commands[step]]
        if not any(context.workspace.hands_over or self._handover.find(step) for step in steps):
            return {}
        named = (path for path in context.installations if path.is_relative_to(context.project.root))
        outside = [
            {"": stamp_of(path.stat())} if path.is_file() else stamps_under(path)
            for path in (*context.files.copied, *filter(Path.is_file, named))
        ]
        inputs = [
            self._key(content),
            app.model_dump(mode="json", include={"seed", "services", "disposable", "copied"}),
            [self._hash_of(path) for path in sorted(self._copied)],
            [context.variables.get(name) for name in app.keys],
            outside,
        ]
        has_ports = "{port" in " ".join([app.setup or "", app.seed or "", *app.env.values()])
        ports = {"setup": has_ports, "seed": has_ports or bool(app.services)}
        return {step: _digest([inputs, ports[step] and context.ports]) for step in steps}

    async def build(self, content: str) -> None:
        """Restores or makes the build. `content` is a hash of the files that are checked out."""
        set_up = load_record(self._set_up_file, _SetUp)
        left = set_up.left if set_up else {}
        self.remove_strays(left, set_up.empty_folders if set_up else ())
        if not self._app.build:
            return
        key = self._key(content)
        async with self._build_lock(key):
            if not self.restore(content):
                before = self._stamps()
                await self._commands.require("build", self._app.build)
                self._emit(Progress(doing="keeping the build"))
                after = self._stamps()
                given = self._tracked | self._copied
                made = {
                    path: stamp
                    for path, stamp in after.items()
                    if stamp != (before if path in given else left).get(path)
                }
                self._cache.save(f"build/{key}", made, self.empty_folders())
                self._save_caches(after, self._context.cache)
                self._cache.prune()

    def restore(self, content: str) -> bool:
        """Puts that build's files in place, if it has been made before."""
        build = self._cache.find(f"build/{self._key(content)}") if self._app.build else None
        if not build or not self._cache.fits(build):
            return False
        set_up = load_record(self._set_up_file, _SetUp)
        for path in self._stamps().keys() - build.files.keys() - (set_up.left.keys() if set_up else set()):
            if self._cache_of(path) and path not in self._tracked:
                remove(self._layout.folder / path)
        self._cache.restore(build)
        return True

    def remove_strays(self, left: Collection[str], empty_folders: Collection[str]) -> None:
        """Removes what another commit's build, seed or app made. Cache folders stay."""
        kept = {*left, *self._tracked, *self._copied, *(f"{path}-wal" for path in self._copied)}
        for path in self._stamps().keys() - kept:
            if not self._cache_of(path):
                remove(self._layout.folder / path)
        for folder in self.empty_folders():
            if not self._cache_of(folder):
                with suppress(OSError):
                    os.removedirs(self._layout.folder / folder)
        for folder in ("tree", *empty_folders):
            with suppress(OSError):  # This commit may have a file there.
                (self._layout.folder / folder).mkdir(parents=True, exist_ok=True)

    def files(self) -> frozenset[str]:
        return frozenset(self._stamps())

    def empty_folders(self) -> tuple[str, ...]:
        walked = os.walk(self._layout.tree)
        empty = (folder for folder, inner, files in walked if not (inner or files or "/.git/" in folder))
        return tuple(os.path.relpath(folder, self._layout.folder) for folder in empty)

    @cached_property
    def _cache(self) -> BuildCache:
        return BuildCache(
            self._context.project.make_state_folder() / "builds", self._layout, self._relocation
        )

    @cached_property
    def _handover(self) -> Handover:
        return Handover(self._context, self._cache)

    def _key(self, content: str) -> str:
        app = self._app
        copied = [
            self._hash_of(path)
            for path in sorted(self._copied)
            if not re.search(r"\.(?i:db|sqlite3?)$", path)
        ]
        variables = self._context.files.variables.keys() - app.env.keys()
        inputs = [
            app.setup,
            app.build,
            app.env,
            {name: self._context.files.variables[name] for name in variables},
        ]
        return _digest(
            [content, str(self._context.project.root), inputs, app.cache, copied, self._relocation.width]
        )

    def _hash_of(self, path: str) -> str:
        with suppress(OSError):
            content = (self._layout.folder / path).read_bytes()
            return hashlib.sha256(self._relocation.to_portable(content)[0]).hexdigest()
        return ""

    @asynccontextmanager
    async def _build_lock(self, key: str) -> AsyncIterator[None]:
        """Waits while another sandbox makes the same build."""
        lock, began, poll = self._cache.build_lock(key), None, Poll(every=0.2)
        while not lock.is_locked:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                if began is None:
                    began, limit = time.monotonic(), self._app.build_timeout.total_seconds()
                    self._emit(
                        CommandStarted(purpose="wait", command="another sandbox's build", limit_seconds=limit)
                    )
                await poll.again()
        try:
            if began is not None:
                self._emit(CommandEnded(purpose="wait", exit_code=0, seconds=time.monotonic() - began))
            yield
        finally:
            lock.release()

    def _before_checkout(self) -> int:
        written = (stamp[1] for path, stamp in self._stamps().items() if path in self._tracked)
        return min(written, default=time.time_ns()) - 2 * 10**9

    def _restore_caches(self) -> None:
        older_than = self._before_checkout()
        for folder in self._context.cache:
            if cache := self._cache.find(self._cache_name(folder)):
                files = {path: file for path, file in cache.files.items() if path not in self._tracked}
                self._cache.restore(cache.model_copy(update={"files": files}), older_than)

    def _save_caches(self, stamps: dict[str, FileStamp], folders: Collection[str | None]) -> None:
        for folder in (each for each in self._context.cache if each in folders):
            inside = {path: stamp for path, stamp in stamps.items() if self._cache_of(path) == folder}
            self._cache.save(self._cache_name(folder), inside)

    def _cache_name(self, folder: str) -> str:
        return f"cache/{_digest([folder, self._relocation.width])}"

    def _cache_of(self, path: str) -> str | None:
        return next((folder for folder in self._context.cache if f"{path}/".startswith(f"{folder}/")), None)

    def _stamps(self) -> dict[str, FileStamp]:
        return self._layout.stamps(self._skips)

    def _skips(self, folder: os.DirEntry[str]) -> bool:
        if folder.name not in _NOT_BUILD_OUTPUT:
            return False
        path = os.path.relpath(folder.path, self._layout.folder)
        holds_a_cache = any(f"{each}/".startswith(f"{path}/") for each in self._context.cache)
        return folder.name == ".git" or (path.startswith("home/") and not holds_a_cache)


def _digest(parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
