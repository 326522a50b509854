"""What to change when a command's output shows one of the usual mistakes of a first set-up."""

import re

_DATABASE_PORT = r"\b(5432|3306|6379|27017)\b"
_REMEDIES = {
    r"initdb: .*cannot be run as root|\"root\" execution of the PostgreSQL server": (
        "PostgreSQL refuses to run as root. In that service, put "
        "`setpriv --reuid=postgres --regid=postgres --clear-groups` before initdb, postgres and pg_ctl, "
        "and run `install -d -o postgres {data}/pg` just before initdb."
    ),
    r"\b(initdb|pg_ctl): (command )?not found": (
        "PostgreSQL's server programs are not on the PATH. Install them, and give their folder, "
        "such as /usr/lib/postgresql/16/bin."
    ),
    rf"(?i)(ECONNREFUSED|connection refused).*{_DATABASE_PORT}|{_DATABASE_PORT}.*refused": (
        "No database of the sandbox listens on that port. Start one under [[app.services]], and give the app "
        "its port. If the app cannot be told a port, write the one that it uses into the service's commands."
    ),
    r"Requires-Python|requires a different Python": (
        "A package may need another version of Python. In app.setup, put that one in place of python3, "
        "by its full path."
    ),
    r"build wheel did not run successfully|Failed (building wheel|to build)|gyp ERR!": (
        "A package could not be compiled, mostly for want of a system library. Install that. If only the "
        "tests need the package (requirements-dev.txt), leave that out of app.setup."
    ),
}


def remedy_for(output: str) -> str:
    return next((remedy for sign, remedy in _REMEDIES.items() if re.search(sign, output)), "")
