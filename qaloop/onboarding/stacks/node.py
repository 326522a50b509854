"""Vite and Next.js, and any other package with a script that starts it."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from qaloop.core.documents import parse_json, read_text
from qaloop.core.errors import UsageError
from qaloop.onboarding.stacks.part import POSTGRES, AppPart, path_in, run_in, text_of

_INSTALLS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun", "bun install --frozen-lockfile"),
}
_NPM_INSTALL = "npm install --no-save --no-audit --no-fund"
"""Unlike `npm ci`, it keeps what is installed already."""
_TESTS = ("*.test.*", "*.spec.*", "__tests__/", "test/**", "tests/**")
_DRIVERS = {
    **dict.fromkeys(("pg", "pg-promise", "postgres"), POSTGRES),
    **dict.fromkeys(("mysql", "mysql2", "mariadb"), "MySQL"),
    **dict.fromkeys(("mongodb", "mongoose"), "MongoDB"),
}
_MIGRATIONS = {
    "prisma": ("prisma/migrations", "prisma migrate deploy"),
    "sequelize-cli": ("migrations", "sequelize-cli db:migrate"),
    "knex": ("migrations", "knex migrate:latest"),
    "drizzle-kit": ("drizzle", "drizzle-kit migrate"),
    "node-pg-migrate": ("migrations", "node-pg-migrate up"),
}
"""By package: the folder that holds them, and the command."""


def workspace_folders(root: Path) -> list[str]:
    """The members of the npm, Yarn, Bun or pnpm workspace at the top of the project."""
    package = _read(root / "package.json") if (root / "package.json").is_file() else {}
    listed = package.get("workspaces") if isinstance(package, dict) else None
    if not listed:
        with suppress(yaml.YAMLError):
            listed = yaml.safe_load(text_of(root / "pnpm-workspace.yaml"))
    patterns = listed.get("packages") if isinstance(listed, dict) else listed
    found = (
        file.parent.relative_to(root)
        for pattern in (patterns if isinstance(patterns, list) else ())
        if re.fullmatch(r"(\./)?\w[\w./@-]*(\*|/\*\*)?", str(pattern))
        for file in sorted(root.glob(f"{pattern}/package.json"))
    )
    return [str(folder) for folder in found if "node_modules" not in folder.parts]


def recognise(root: Path, folder: str) -> AppPart | None:
    place = root / folder
    if not (place / "package.json").is_file():
        return None
    package, members = _read(place / "package.json"), workspace_folders(root)
    needs, scripts = _needs(package), _table(package, "scripts")
    # A workspace is installed once, at its top.
    top = "." if folder in members else folder
    lock = _lock_file(root / top)
    manager, install = _INSTALLS.get(lock.name if lock else "", ("npm", _NPM_INSTALL))
    is_hoisted = folder in members or bool(lock and lock.parent != place)
    tool = {"npm": "npx " if is_hoisted else "node_modules/.bin/", "bun": "bunx "}.get(
        manager, f"{manager} exec "
    )
    modules = tuple(dict.fromkeys(path_in(each, "node_modules") for each in (top, folder)))
    is_installed = manager == "npm" and not is_hoisted and (place / "node_modules").is_dir()
    at_top = _read(root / "package.json") if (root / "package.json").is_file() else {}
    is_checked_at_top = folder in members and _has_a_check(_table(at_top, "scripts"), but_for="build")
    part = AppPart(
        stack="Node",
        folder=folder,
        start="",
        gate="node" if is_checked_at_top or _has_a_check(scripts) else "unknown",
        is_checked_at_top=is_checked_at_top,
        setup=run_in(top, install),
        build=run_in(folder, f"{manager} run build") if "build" in scripts else None,
        copy=modules if is_installed else (),
        cache=() if is_installed else modules,
        test=_test_command(at_top, tool) if top == "." else None,
        tests=_TESTS,
        databases=tuple(dict.fromkeys(_DRIVERS[name] for name in _DRIVERS if name in needs)),
        migrate=next(
            (
                run_in(folder, f"{tool}{command}")
                for name, (held_in, command) in _MIGRATIONS.items()
                if name in needs and any((place / each / held_in).is_dir() for each in (".", "db", "src"))
            ),
            None,
        ),
    )
    if "next" in needs:
        return replace(
            part,
            stack="Next.js",
            is_front_end=True,
            build=part.build or run_in(folder, f"{tool}next build"),
            start=run_in(folder, f"{tool}next start --hostname 127.0.0.1 --port {{port}}"),
            cache=(*part.cache, path_in(folder, ".next/cache")),
        )
    if "vite" in needs:
        return replace(
            part,
            stack="Vite",
            is_front_end=True,
            build=part.build or run_in(folder, f"{tool}vite build"),
            start=run_in(folder, f"{tool}vite preview --host 127.0.0.1 --port {{port}} --strictPort"),
        )
    if script := next((name for name in ("start", "dev", "serve") if name in scripts), None):
        note = f"`{manager} run {script}` is assumed to listen on $PORT."
        return replace(part, start=run_in(folder, f"PORT={{port}} {manager} run {script}"), notes=(note,))
    return None


def _needs(package: object) -> set[str]:
    return {*_table(package, "dependencies"), *_table(package, "devDependencies")}


def _test_command(package: object, tool: str) -> str | None:
    """By the test script first: in a workspace, the runner may be a member's dependency."""
    script = str(_table(package, "scripts").get("test"))
    runners = {"vitest": f"{tool}vitest run", "jest": f"{tool}jest", "node --test": "node --test"}
    names = [
        *(name for name in runners if name in script),
        *(name for name in runners if name in _needs(package)),
    ]
    return f"{runners[names[0]]} {{tests}}" if names else None


def _has_a_check(scripts: dict[str, Any], but_for: str = "") -> bool:
    """A gate with nothing to run would pass every fix."""
    named = (str(scripts.get(name, "")) for name in ("lint", "typecheck", "test", "build") if name != but_for)
    return any(script and "no test specified" not in script for script in named)


def _read(path: Path) -> object:
    try:
        return parse_json(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is malformed: {error}") from error


def _table(package: object, key: str) -> dict[str, Any]:
    table = package.get(key) if isinstance(package, dict) else None
    return table if isinstance(table, dict) else {}


def _lock_file(place: Path) -> Path | None:
    """In a workspace it lies further up."""
    for folder in (place, *place.parents):
        for name in (*_INSTALLS, "package-lock.json"):
            if (folder / name).is_file():
                return folder / name
        if (folder / ".git").exists():
            break
    return None
