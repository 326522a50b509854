"""Vite and Next.js, and any other package with a script that starts it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from qaloop.core.documents import parse_json, read_text
from qaloop.core.errors import UsageError
from qaloop.onboarding.stacks.part import AppPart, path_in, run_in

_INSTALLS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun", "bun install --frozen-lockfile"),
}
_NPM_INSTALL = "npm install --no-save --no-audit --no-fund"
"""Unlike `npm ci`, it keeps what is installed already."""
_TESTS = ("*.test.*", "*.spec.*", "__tests__/", "test/**", "tests/**")


def recognise(root: Path, folder: str) -> AppPart | None:
    place = root / folder
    if not (place / "package.json").is_file():
        return None
    package = _read(place / "package.json")
    needs, scripts = (
        {*_table(package, "dependencies"), *_table(package, "devDependencies")},
        _table(package, "scripts"),
    )
    lock = _lock_file(place)
    manager, install = _INSTALLS.get(lock.name if lock else "", ("npm", _NPM_INSTALL))
    is_hoisted = bool(lock and lock.parent != place)
    tool = {"npm": "npx " if is_hoisted else "node_modules/.bin/", "bun": "bunx "}.get(
        manager, f"{manager} exec "
    )
    modules = path_in(folder, "node_modules")
    is_installed = manager == "npm" and not is_hoisted and (place / "node_modules").is_dir()
    runner = next((name for name in ("vitest", "jest") if name in needs), None)
    test = {"vitest": f"{tool}vitest run", "jest": f"{tool}jest"}.get(runner or "")
    test = test or ("node --test" if "node --test" in str(scripts.get("test")) else None)
    part = AppPart(
        stack="Node",
        folder=folder,
        start="",
        gate="node" if _has_a_check(scripts) else "unknown",
        setup=run_in(folder, install),
        build=run_in(folder, f"{manager} run build") if "build" in scripts else None,
        copy=(modules,) if is_installed else (),
        cache=() if is_installed else (modules,),
        test=f"{test} {{tests}}" if test and folder == "." else None,
        tests=_TESTS,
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


def _has_a_check(scripts: dict[str, Any]) -> bool:
    """A gate with nothing to run would pass every fix."""
    named = (str(scripts.get(name, "")) for name in ("lint", "typecheck", "test", "build"))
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
