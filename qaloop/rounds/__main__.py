"""A round's process. `python -m qaloop.rounds LABEL`: the label is for people who read `ps`."""

import sys

from qaloop.core.garbage import collect_seldom
from qaloop.process.reaper import fork_under_reaper

if __name__ == "__main__":
    fork_under_reaper(adopts="--no-subreaper" not in sys.argv)
    collect_seldom()

    from qaloop.rounds.worker import main

    main()
