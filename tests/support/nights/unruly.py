"""A project whose build never ends, and scatters processes that are hard to find. It needs no browser."""

from tests.support.nights.place import command_of, wait_for
from tests.support.projects import STATIC, make_project

SCATTER = """
import os, signal, sys, time

def daemon(name, env, deaf=False, folder="."):
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            os.chdir(folder)
            if deaf:
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
            for file in (0, 1, 2):
                os.dup2(os.open(os.devnull, os.O_RDWR), file)
            os.execve("/bin/sleep", [f"{name}:/{sys.argv[1]}/", "3000"], env)
        os._exit(0)

daemon("daemon", os.environ, folder="/")
daemon("deaf", os.environ, deaf=True)
daemon("unmarked", {})
time.sleep(3000)
"""
NAMES = {"daemon", "deaf", "unmarked"}
AS_ON_MACOS = "[sandbox]\ncontain = false\nsubreaper = false\n"


def make_unruly(place, config="", name="app"):
    build = f'build = "python3 scatter.py {str(place.folder)[1:]}"\n'  # No path, or it is mounted.
    return make_project(place.folder / name, {"scatter.py": SCATTER}, STATIC + build + config)


def scattered(place):
    titles = [[f"{name}:{place.folder}/"] for name in NAMES]
    return [process for process in place.newer_processes() if command_of(process)[:1] in titles]


def start_scattering(place, project, *arguments):
    """Returns the supervisor, once all the processes of its build are there."""
    before = set(scattered(place))
    supervisor = place.start(project, *(arguments or ("run", "1h")))
    wait_for(lambda: len(set(scattered(place)) - before) >= len(NAMES) or supervisor.poll() is not None)
    assert supervisor.poll() is None, supervisor.log.read_text()
    return supervisor
