"""A PostgreSQL server of the sandbox's own, in place of the one that an env file names."""

import os
import re
import shlex
import shutil
from pathlib import Path

from qaloop.core.config.app import Service

OWN_PORT, USUAL_PORT = "{port.db}", "5432"
ADDRESS = "postgres@127.0.0.1:{port.db}/postgres"

USUAL_VARIABLES = {
    "DATABASE_URL": f"postgresql://{ADDRESS}",
    **{"PGHOST": "127.0.0.1", "PGPORT": "{port.db}", "PGUSER": "postgres", "PGDATABASE": "postgres"},
}
"""For an app whose own variables are not known."""

_PARTS = {
    **dict.fromkeys(("HOST", "HOSTNAME"), "127.0.0.1"),
    "PORT": "{port.db}",
    **dict.fromkeys(("USER", "USERNAME", "PASS", "PASSWORD", "NAME", "DATABASE", "DB"), "postgres"),
}
_KINDS = ("DIALECT", "ENGINE", "CLIENT", "CONNECTION", "DRIVER", "TYPE")
_PART_NAME = re.compile(
    rf"((?:\w+_)?(?:DB_|DATABASE_|POSTGRES(?:QL)?_|PG_?))({'|'.join((*_PARTS, *_KINDS))})"
)
_IS_POSTGRES = re.compile(r"postg|^pg|_pg", re.I)
_INSTALLED = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")


def pointed_variables(
    variables: dict[str, str], has_driver: bool, is_example: bool = False
) -> dict[str, str]:
    """New values for the variables that name a PostgreSQL server: as a URL, or by host, port and user."""
    pointed = {
        name: f"{url[1]}://{ADDRESS}"
        for name, value in variables.items()
        if (url := re.match(r"(postg[\w+]+)://", value))
    }
    groups: dict[str, dict[str, str]] = {}
    for name, value in variables.items():
        if found := _PART_NAME.fullmatch(name):
            groups.setdefault(found[1], {})[found[2]] = value
    for stem, parts in groups.items():
        kind = next((each for each in _KINDS if each in parts), None)
        is_named = bool(_IS_POSTGRES.search(parts[kind] if kind else stem))
        if {"HOST", "HOSTNAME"}.isdisjoint(parts) or not (
            is_named or (has_driver and (is_example or not kind))
        ):
            continue
        pointed |= {f"{stem}{part}": _PARTS[part] for part in parts if part in _PARTS}
        if kind and not is_named:
            pointed[f"{stem}{kind}"] = "postgres"
        if "PORT" not in parts:
            # Sequelize, for one, ignores PGPORT. A contained sandbox has the usual port to itself.
            pointed["PGPORT"] = USUAL_PORT
    return {name: value.replace(OWN_PORT, port_in(pointed)) for name, value in pointed.items()}


def port_in(pointed: dict[str, str]) -> str:
    return pointed.get("PGPORT", OWN_PORT)


def find_programs() -> Path | None:
    """Debian keeps the server's programs off the PATH."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    found = [
        folder for pattern in _INSTALLED for folder in Path("/").glob(pattern) if (folder / "initdb").exists()
    ]
    return max(found, key=lambda folder: (len(str(folder)), str(folder)), default=None)


def service(programs: Path, port: str) -> Service:
    run, make = f"{shlex.quote(str(programs))}/", ""
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        run = f"setpriv --reuid=postgres --regid=postgres --clear-groups {run}"
        make = "install -d -o postgres {data}/pg && "
    first = f"{make}{run}initdb -N -A trust -U postgres -E UTF8 -D {{data}}/pg"
    return Service(
        name="db",
        start=f"test -d {{data}}/pg || ({first})\n{run}postgres -D {{data}}/pg -p {port} -k '' -F",
        ready=f"{shlex.quote(str(programs))}/pg_isready -h 127.0.0.1 -p {port}",
        stop=f"{run}pg_ctl stop -D {{data}}/pg -m fast",
    )


def load_command(programs: Path, port: str, files: list[str]) -> str:
    named = " ".join(f"-f {shlex.quote(file)}" for file in files)
    address = ADDRESS.replace(OWN_PORT, port)
    return f"{shlex.quote(str(programs))}/psql -q -v ON_ERROR_STOP=1 postgresql://{address} {named}"
