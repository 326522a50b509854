"""Which projects run in which window, and the file in which `schedule install` keeps that."""

import json
import os
from pathlib import Path

from dotenv import dotenv_values

from qaloop.core.documents import load_document
from qaloop.core.record import Record
from qaloop.scheduler.plan import Choices
from qaloop.scheduler.timers.window import Window

KEPT = (
    *("PATH", "LANG", "LC_ALL", "TZ", "QALOOP_BROWSER", "PLAYWRIGHT_BROWSERS_PATH", "XDG_CACHE_HOME"),
    *("JAVA_HOME", "NVM_DIR", "PYENV_ROOT", "RUSTUP_HOME", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"),
)
"""What an app needs to find its tools, and a timer does not give it. Never a key."""


class Schedule(Record):
    projects: tuple[Path, ...]
    """They take their turns in this order."""
    window: Window
    choices: Choices
    environment: dict[str, str] = {}


class _Saved(Record):
    schedules: tuple[Schedule, ...]


def config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def schedule_file() -> Path:
    return config_home() / "qaloop" / "schedule.json"


def keys_file(file: Path) -> Path:
    """The user's own, for what a scheduled night needs but qaloop does not write down."""
    return file.with_suffix(".env")


def read_keys(file: Path) -> dict[str, str]:
    values = dotenv_values(keys_file(file), encoding="utf-8-sig", interpolate=False)
    return {name: value for name, value in values.items() if value is not None}


def kept_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in KEPT if name in os.environ}


def load_schedules(file: Path) -> list[Schedule]:
    return list(load_document(file, json.loads, _Saved).schedules) if file.exists() else []


def save_schedules(file: Path, schedules: list[Schedule]) -> None:
    if not schedules:
        file.unlink(missing_ok=True)
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".new")
    draft.write_text(_Saved(schedules=tuple(schedules)).model_dump_json(indent=2), encoding="utf-8")
    draft.replace(file)


def without(schedules: list[Schedule], projects: tuple[Path, ...]) -> list[Schedule]:
    kept = ((each, tuple(root for root in each.projects if root not in projects)) for each in schedules)
    return [schedule.model_copy(update={"projects": left}) for schedule, left in kept if left]
