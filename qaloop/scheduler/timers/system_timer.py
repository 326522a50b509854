"""Installing and removing the systemd, launchd or cron entry that calls `qaloop schedule tick`."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from qaloop.core.assets import asset_folder
from qaloop.core.errors import CannotRun, UsageError
from qaloop.process.programs import ProgramOutput, python_module, run_program
from qaloop.scheduler.timers.schedules import Schedule, config_home, schedule_file

TimerKind = Literal["systemd", "launchd", "cron"]
TICK_MINUTES = 5
LABEL = "qaloop.schedule"
MARKER = "# qaloop schedule"


def installed_timer() -> TimerKind | None:
    if _unit("timer").exists():
        return "systemd"
    if _launch_agent().exists():
        return "launchd"
    is_in_crontab = shutil.which("crontab") and MARKER in _run("crontab", "-l", check=False).stdout
    return "cron" if is_in_crontab else None


def usual_timer() -> TimerKind:
    if sys.platform == "darwin":
        return "launchd"
    if (
        shutil.which("systemctl")
        and not _run("systemctl", "--user", "show-environment", check=False).exit_code
    ):
        return "systemd"
    if shutil.which("crontab"):
        return "cron"
    raise CannotRun(
        "Neither a systemd user session nor cron was found. Keep `qaloop schedule` running instead."
    )


def install_timer(kind: TimerKind, schedules: list[Schedule]) -> str:
    """Returns where it went. If the system refuses, the files are as they were."""
    _log().parent.mkdir(parents=True, exist_ok=True)
    if kind == "cron":
        _set_crontab(_render("crontab.j2", schedules))
        return "your crontab"
    files = [_launch_agent()] if kind == "launchd" else [_unit("service"), _unit("timer")]
    texts = {file: _render(f"qaloop{file.suffix}.j2", schedules) for file in files}
    before = {file: file.read_bytes() for file in files if file.exists()}
    files[0].parent.mkdir(parents=True, exist_ok=True)
    try:
        for file, text in texts.items():
            file.write_text(text, encoding="utf-8", errors="surrogateescape")
        if kind == "systemd":
            for words in (["daemon-reload"], ["enable", "qaloop.timer"], ["restart", "qaloop.timer"]):
                _run("systemctl", "--user", *words)
        else:
            _run("launchctl", "bootout", f"gui/{os.getuid()}/{LABEL}", check=False)
            _run("launchctl", "bootstrap", f"gui/{os.getuid()}", str(_launch_agent()))
    except (CannotRun, OSError):
        for file in files:
            file.unlink(missing_ok=True)
        for file, content in before.items():
            file.write_bytes(content)
        raise
    return str(files[-1])


def remove_timer(kind: TimerKind) -> None:
    if kind == "cron":
        _set_crontab("")
    elif kind == "launchd":
        _run("launchctl", "bootout", f"gui/{os.getuid()}/{LABEL}", check=False)
        _launch_agent().unlink()
    else:
        _run("systemctl", "--user", "disable", "--now", "qaloop.timer", check=False)
        _unit("timer").unlink()
        _unit("service").unlink(missing_ok=True)
        _run("systemctl", "--user", "daemon-reload", check=False)


def _unit(kind: str) -> Path:
    return config_home() / "systemd" / "user" / f"qaloop.{kind}"


def _launch_agent() -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"


def _log() -> Path:
    return (
        Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "qaloop" / "schedule.log"
    )


def _render(template: str, schedules: list[Schedule]) -> str:
    command = python_module("qaloop", "schedule", "tick", str(schedule_file()))
    path = schedules[-1].environment.get("PATH", os.defpath)
    if broken := [word for word in (*command, path, str(_log())) if "\n" in word]:
        raise UsageError(f"A timer cannot hold a path with a line break in it: {broken[0]!r}.")
    templates = Environment(
        loader=FileSystemLoader(asset_folder("scheduler")),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"unit_word": _unit_word, "cron_word": _cron_word}
    openings = sorted({each.window.opens for each in schedules})
    facts = {"minutes": TICK_MINUTES, "label": LABEL, "marker": MARKER, "log": str(_log())}
    return templates.get_template(template).render(command=command, path=path, openings=openings, **facts)


def _unit_word(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _cron_word(word: str) -> str:
    """To cron a bare % is a line break. Outside the quotes, the shell drops the backslash if cron did not."""
    return "\\%".join(map(shlex.quote, word.split("%")))


def _set_crontab(ours: str) -> None:
    listed = _run("crontab", "-l", check=False)
    if listed.exit_code and not any(words in listed.stderr for words in ("no crontab", "No such file")):
        raise CannotRun(f"Your crontab could not be read, so it is left as it is: {listed.stderr.strip()}")
    lines = listed.stdout.removesuffix("\n").split("\n") if listed.stdout else []
    _run("crontab", "-", stdin="".join(f"{line}\n" for line in lines if not line.endswith(MARKER)) + ours)


def _run(*command: str, stdin: str = "", check: bool = True) -> ProgramOutput:
    try:
        done = run_program(command, stdin=stdin, environment=os.environ | {"LC_ALL": "C"})
    except FileNotFoundError as error:
        raise CannotRun(f"{command[0]} is not installed. Choose another kind with --timer.") from error
    if check and done.exit_code:
        raise CannotRun(f"`{shlex.join(command)}` failed: {done.stderr.strip()}")
    return done
