"""What to change when a command's output shows one of the usual mistakes of a first set-up."""

import re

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
    r"(?i)(ECONNREFUSED|connection refused).*\b(5432|3306|6379|27017)\b|\b(5432|3306|6379|27017)\b.*refused": (
        "No database of the sandbox listens on that port. Start one under [[app.services]], and give the app "
        "its port. If the app cannot be told a port, write the one that it uses into the service's commands."
    ),
    r"Requires-Python|requires a different Python": (
        "A package may need another version of Python. In app.setup, put that one in place of python3, "
        "by its full path."
    ),
}


def remedy_for(output: str) -> str:
    return next((remedy for sign, remedy in _REMEDIES.items() if re.search(sign, output)), "")
