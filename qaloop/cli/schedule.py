"""`qaloop schedule`"""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter
from tzlocal import get_localzone

from qaloop.cli.options import AllowRemote, Backend, Jobs, Only, Personas
from qaloop.cli.output import say
from qaloop.core.errors import UsageError
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.scheduler.plan import parse_options
from qaloop.scheduler.timers import schedules, system_timer
from qaloop.scheduler.timers.schedules import Schedule, load_schedules, parse_window, schedule_file
from qaloop.scheduler.timers.system_timer import TimerKind
from qaloop.scheduler.timers.timer import Timer

schedule = App(name="schedule", help="Run every night, here or from an installed timer.")
Projects = Annotated[Path, Parameter(name="PROJECT", help="Their folders; this one if none is given.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Options:
    opens: Annotated[str, Parameter(name="--from", help="When a night begins; 23:00 if not given.")] = "23:00"
    until: Annotated[str, Parameter(help="When it ends; 07:00 if not given.")] = "07:00"
    days: Annotated[str, Parameter(help="The days on which one begins, like mon-fri.")] = "daily"
    only: Only = ""
    persona: Personas = ()
    jobs: Jobs = 1
    backend: Backend = None
    allow_remote: AllowRemote = False


@schedule.default
def keep(*projects: Projects, options: Options | None = None) -> None:
    """Run every night, for as long as this command is left running."""
    wanted = _schedule_from(projects, options or Options())
    _describe(wanted)
    Timer(lambda: [wanted], _log).run(until_idle=False)


@schedule.command
def install(
    *projects: Projects,
    options: Options | None = None,
    timer: Annotated[TimerKind | None, Parameter(help="The system's own unless given.")] = None,
) -> None:
    """Have systemd, launchd or cron run every night."""
    wanted = _schedule_from(projects, options or Options()).model_copy(
        update={"environment": schedules.kept_environment()}
    )
    before, earlier = load_schedules(schedule_file()), system_timer.installed_timer()
    kind, after = (
        timer or earlier or system_timer.usual_timer(),
        [*schedules.without(before, wanted.projects), wanted],
    )
    schedules.save_schedules(schedule_file(), after)
    try:
        place = system_timer.install_timer(kind, after)
    except BaseException:
        schedules.save_schedules(schedule_file(), before)
        raise
    if earlier and earlier != kind:
        system_timer.remove_timer(earlier)
    _describe(wanted)
    say(f"Installed in {place}. `qaloop schedule remove` undoes it.")
    if kind == "systemd":
        say("For nights to run while you are logged out, run `loginctl enable-linger` once.")
    _say_where_keys_go(wanted)


@schedule.command
def remove(
    *projects: Projects, everything: Annotated[bool, Parameter(name="--all", help="Every schedule.")] = False
) -> None:
    """Undo `install`. The timer goes with the last project."""
    before = [] if everything else load_schedules(schedule_file())
    after = schedules.without(before, _to_remove(before, projects)) if before else []
    had_one, kind = schedule_file().exists(), system_timer.installed_timer()
    if kind and not after:
        system_timer.remove_timer(kind)
    schedules.save_schedules(schedule_file(), after)
    say("Removed." if kind or had_one else "No schedule is installed.")
    for each in after:
        _describe(each)


@schedule.command
def show() -> None:
    """List the installed schedules."""
    saved, kind = load_schedules(schedule_file()), system_timer.installed_timer()
    for each in saved:
        _describe(each)
    if not saved:
        say("No schedule is installed. Add one with `qaloop schedule install`.")
    else:
        say(f"The timer is {kind}'s." if kind else "The timer is gone. Run `qaloop schedule install` again.")


@schedule.command
def tick(file: Annotated[Path | None, Parameter(show=False)] = None, /) -> None:
    """Run or resume the installed nights that are due, then exit. The timer calls this."""
    saved = file or schedule_file()
    os.environ.update(schedules.read_keys(saved))
    for each in load_schedules(saved):
        if "TZ" in each.environment:
            os.environ["TZ"] = each.environment["TZ"]
            time.tzset()
    Timer(lambda: load_schedules(saved), _log).run(until_idle=True)


def _schedule_from(folders: tuple[Path, ...], options: Options) -> Schedule:
    window = parse_window(options.opens, options.until, options.days)
    choices = parse_options(options.only, options.persona, options.jobs, options.backend)
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise UsageError(f"{missing[0]} is not a project's folder. See `qaloop schedule --help`.")
    roots = dict.fromkeys(find_project(folder).root for folder in folders or [Path.cwd()])
    choices = choices.model_copy(update={"allow_remote": options.allow_remote})
    return Schedule(projects=tuple(roots), window=window, choices=choices)


def _to_remove(saved: list[Schedule], folders: tuple[Path, ...]) -> tuple[Path, ...]:
    """Those named, or else all that were installed together with this folder's."""
    scheduled = [root for each in saved for root in each.projects]
    roots = tuple(folder.resolve() for folder in folders)
    here = [each for each in saved if any(Path.cwd().is_relative_to(root) for root in each.projects)]
    if roots and set(roots) <= set(scheduled):
        return roots
    if not roots and here:
        return here[0].projects
    if not roots and len(saved) == 1 and not (Path.cwd() / "qaloop.toml").exists():
        return saved[0].projects
    listed = ", ".join(map(str, scheduled))
    raise UsageError(f"That folder has no schedule. Name one of these, or give --all: {listed}")


def _describe(wanted: Schedule) -> None:
    opening = wanted.window.opening(now(), get_localzone())
    when = "is open now" if opening.opens <= now() else f"opens {opening.opens.astimezone():%a %d %b %H:%M}"
    say(f"{', '.join(map(str, wanted.projects))}: {wanted.window}. The next window {when}.")


def _say_where_keys_go(wanted: Schedule) -> None:
    backends = {
        find_project(root).with_backend(wanted.choices.backend).config.model.backend
        for root in wanted.projects
    }
    if "anthropic" in backends and "ANTHROPIC_API_KEY" not in schedules.read_keys(schedule_file()):
        keys = schedules.keys_file(schedule_file())
        say(f"A timer does not see your shell's keys. Put ANTHROPIC_API_KEY=... in {keys} (chmod 600).")


def _log(line: str) -> None:
    with suppress(OSError):
        say(f"{now().astimezone():%Y-%m-%d %H:%M:%S} {line}")
