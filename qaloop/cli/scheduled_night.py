"""The process of a night that a timer starts: `python -m qaloop.cli.scheduled_night ROOT [PLAN]`."""

import sys
from pathlib import Path

from qaloop.cli.night_view import night_view
from qaloop.cli.run import conclude
from qaloop.core.errors import QaloopError
from qaloop.core.garbage import collect_seldom
from qaloop.core.project import stored_project
from qaloop.core.text import printable
from qaloop.scheduler.plan import Plan
from qaloop.scheduler.takeover import AlreadyRunning
from qaloop.scheduler.timers.due import run_due


def scheduled_night(root: Path, plan: Plan | None) -> int:
    try:
        with night_view() as show:
            night = run_due(root, plan, show)
        if night:
            conclude(stored_project(root), night)
    except AlreadyRunning:
        pass  # Another timer, or the user, came first.
    except (QaloopError, OSError) as error:
        print(f"qaloop: {printable(str(error))}", file=sys.stderr)
        return getattr(error, "exit_code", 3)
    return 0


if __name__ == "__main__":
    collect_seldom()
    sys.exit(
        scheduled_night(Path(sys.argv[1]), Plan.model_validate_json(sys.argv[2]) if sys.argv[2:] else None)
    )
