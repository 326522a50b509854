"""A PostgreSQL server of the sandbox's own, in place of the one that an env file names."""

import os
import shlex
import shutil
from pathlib import Path

from qaloop.core.config.app import Service

ADDRESS = "postgres@127.0.0.1:{port.db}/postgres"

_INSTALLED = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")


def find_programs() -> Path | None:
    """Debian keeps the server's programs off the PATH."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    found = [
        folder for pattern in _INSTALLED for folder in Path("/").glob(pattern) if (folder / "initdb").exists()
    ]
    return max(found, key=lambda folder: (len(str(folder)), str(folder)), default=None)


def service(programs: Path) -> Service:
    run, make = f"{shlex.quote(str(programs))}/", ""
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        run = f"setpriv --reuid=postgres --regid=postgres --clear-groups {run}"
        make = "install -d -o postgres {data}/pg && "
    first = f"{make}{run}initdb -N -A trust -U postgres -E UTF8 -D {{data}}/pg"
    return Service(
        name="db",
        start=f"test -d {{data}}/pg || ({first})\n{run}postgres -D {{data}}/pg -p {{port.db}} -k '' -F",
        ready=f"{shlex.quote(str(programs))}/pg_isready -h 127.0.0.1 -p {{port.db}}",
        stop=f"{run}pg_ctl stop -D {{data}}/pg -m fast",
    )


def load_command(programs: Path, files: list[str]) -> str:
    named = " ".join(f"-f {shlex.quote(file)}" for file in files)
    return f"{shlex.quote(str(programs))}/psql -q -v ON_ERROR_STOP=1 postgresql://{ADDRESS} {named}"
