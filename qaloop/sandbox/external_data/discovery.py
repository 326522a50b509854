"""Finding the external databases and servers that a project names, before any of its commands run.

It reads variables, commands and settings files, and connects to nothing.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

from qaloop.sandbox.containment.level import runs_containers
from qaloop.sandbox.context import SandboxContext
from qaloop.sandbox.env_files import is_env_file
from qaloop.sandbox.external_data.resource import DATABASE_PORTS, ExternalResource, Kind, host_name
from qaloop.sandbox.placeholders import fill
from qaloop.sandbox.ports import is_taken

_LOADED_BY_DEFAULT = (".env", ".env.local", ".env.development", ".env.development.local")

URL = re.compile(
    r"\b(?P<scheme>[a-z][a-z0-9]{1,15})(?:\+\w+)?://(?:[^\s/'\"]*@)?"
    r"(?P<place>(?P<host>\[[\da-f:]+\]|[\w.%-]*)(?::(?P<port>\d{1,5}))?)(?![\w.${:-])(?P<rest>[^\s'\"]*)",
    re.I,
)

_DATABASE_WORD = re.compile(rf"(?:^|_)({'|'.join(DATABASE_PORTS)}|db|database|sql)(?:_|HOST|$)", re.I)
_BACK_END_WORD = re.compile(r"API|BACKEND|SERVER|SUPABASE|GRAPHQL|ENDPOINT|ELASTIC|DATABASE|(^|_)DB_", re.I)
_OWN_ADDRESS_WORD = re.compile(r"CORS|ORIGIN|FRONT|CLIENT|SITE|CALLBACK|REDIRECT|(APP|NEXTAUTH|^PUBLIC)_URL")
_SETTINGS_FILE = re.compile(
    r"(^|/)(\w*settings(/\w+)?\.py|(config|database|db|knexfile|ormconfig|application|app|main|server)\.\w+"
    r"|alembic\.ini|\w+\.prisma|(vite|next|nuxt|drizzle)\.config\.\w+|config/[\w.]+)$"
)
_NOT_IN_USE = re.compile(r"prod|staging|test|example|sample|docs?/|\.md$|node_modules")
_PORT_VARIABLES = {5432: "PGPORT", 3306: "MYSQL_TCP_PORT"}
_MAX_SETTINGS_BYTES = 200_000


def own_fixed_ports(context: SandboxContext) -> set[int]:
    """The ports written into start commands. Without the network, a service may reuse a taken one."""
    own = {port for port in ports_in(context.app.start or "") if not is_taken(port)}
    for service in context.app.services:
        is_apart = not (
            context.containment.has_network or service.contain is False or runs_containers(service.start)
        )
        own |= {port for port in ports_in(service.start) if is_apart or not is_taken(port)}
    return own


def named_by_project(
    context: SandboxContext, tracked: Collection[str], own_ports: Collection[int]
) -> list[ExternalResource]:
    is_open = context.containment.has_network
    found = list(_named_by_config(context))
    if is_open:  # Otherwise each connection is caught, which is surer.
        found += named_in_settings(
            context.layout.tree, tracked, {*context.files.variables, *context.configured}
        )
    elif context.app.services:  # A guess may be one of those. If it is not, its connection is caught.
        found = [each for each in found if not (each.is_guess and each.is_on_this_machine)]
    # Without the network, a remote API is just a feature that does not work. A database is the app's data.
    risks = [each for each in found if is_open or each.kind != "server" or each.is_on_this_machine]
    # The browser is not contained, so for a page a port that is taken here is always somebody else's.
    origins = " ".join(origin for origin in context.app.origins if "{port" not in origin)
    return [
        *(each for each in risks if not _is_ours(each, context, own_ports)),
        *(
            each
            for each in named_in_text(origins, "app.origins names")
            if each.address not in _own_address(context)
        ),
    ]


def _named_by_config(context: SandboxContext) -> Iterator[ExternalResource]:
    files, app = context.files, context.app
    given = files.variables | context.configured
    sources = {name: path.name for path, file in files.named_env_files.items() for name in file.variables}
    yield from named_in_variables(given, sources | dict.fromkeys(context.configured, "app.env"))
    in_work_tree = filter(is_env_file, (context.code / name for name in _LOADED_BY_DEFAULT))
    for path in (*files.env_files, *in_work_tree):
        unset = {name: value for name, value in files.read(path).variables.items() if name not in given}
        for each in named_in_variables(unset | given, dict.fromkeys(unset, path.name)):
            yield each.model_copy(update={"can_be_redirected": False})
    for command in (text for text in app.commands if text != app.setup):
        yield from named_in_text(fill(command, context.values), "A command in qaloop.toml names")


def ports_in(command: str) -> set[int]:
    numbers = re.findall(r"(?<![\w.])\d{4,5}\b", URL.sub("", command))
    return {int(number) for number in numbers if int(number) < 2**16}


def _own_address(context: SandboxContext) -> list[str]:
    return [each.address for each in named_in_text(context.url, "")]


def _is_ours(server: ExternalResource, context: SandboxContext, own_ports: Collection[int]) -> bool:
    if server.port is None:
        return server.host.startswith(f"{context.workspace.top}/")
    return server.host == "localhost" and server.port in own_ports


def named_in_variables(
    variables: Mapping[str, str], sources: Mapping[str, str]
) -> Iterator[ExternalResource]:
    """Reads those that have a source. The others may hold their ports."""
    for name, source in sources.items():
        value, seen = variables[name], f"{name} in {source} names"
        is_back_end = bool(_BACK_END_WORD.search(name))
        for each in named_in_text(value, seen, is_back_end):
            if each.kind == "server" and not is_back_end and _OWN_ADDRESS_WORD.search(name):
                continue  # The user's dev server is there, but the app only tells browsers so.
            is_plain_url = bool(URL.fullmatch(value)) and not re.search(r"[?&](host|port)=|,", value)
            # Some clients take a missing port from PGPORT, and some do not.
            is_guess = each.is_guess and "PGPORT" in variables and each.kind == "postgres"
            yield each.model_copy(
                update={"variable": name, "can_be_redirected": is_plain_url, "is_guess": is_guess}
            )
        if file := re.fullmatch(
            r"(?:sqlite[\w+]*:///|file:(?://)?)?(/[^?]+\.(?i:db|sqlite3?|duckdb))(?:\?.*)?", value
        ):
            yield ExternalResource(
                host="/" + unquote(file[1]).lstrip("/"), kind="file", seen=seen, variable=name
            )
        word = _DATABASE_WORD.search(name)
        if word and re.fullmatch(r"[\w./:-]+", value) and "://" not in value:
            stem = re.sub(r"(?:(?<=_)|(?<=^PG))(HOST(NAME)?|PORT)$", "", name)
            has_host = any(f"{stem}{end}" in variables for end in ("HOST", "HOSTNAME"))
            if stem != name and not (name.endswith("PORT") and has_host):
                host, _, port = ("localhost" if name.endswith("PORT") else value).partition(":")
                port = port or variables.get(f"{stem}PORT", "")
                for each in _databases_at(word[1].lower(), host, port, seen, variables):
                    yield each.model_copy(update={"variable": name})


def _databases_at(
    word: str, host: str, port: str, seen: str, variables: Mapping[str, str]
) -> Iterator[ExternalResource]:
    """Without a port, most clients take one from the environment. Some use the usual one all the same."""
    usual = _database(word, host, port, seen)
    if not port and (given := variables.get(_PORT_VARIABLES.get(DATABASE_PORTS.get(word, 5432), ""))):
        yield _database(word, host, given, seen)
        if not _could_be_reached(usual):
            return
    yield usual


def named_in_text(text: str, seen: str, is_back_end: bool = False) -> Iterator[ExternalResource]:
    for url in URL.finditer(text):
        scheme, query = url["scheme"].lower(), dict(re.findall(r"[?&](host|port)=([^&]+)", url["rest"]))
        if scheme in DATABASE_PORTS:
            yield _database(
                scheme, unquote(query.get("host") or url["host"]), query.get("port", url["port"]), seen
            )
        elif scheme in ("http", "https") and url["host"]:
            host, port = host_name(url["host"]), int(url["port"] or (443 if scheme == "https" else 80))
            if port < 2**16 and (is_taken(port) if host == "localhost" else is_back_end):
                yield ExternalResource(host=host, port=port, kind="server", seen=seen)
    if re.search(r"\bdbname=", text) and not URL.search(text):  # libpq's other way to write it.
        given = dict(re.findall(r"\b(host|port)=([^\s'\"]+)", text))
        yield _database("postgres", given.get("host", ""), given.get("port"), seen)


def redirected(url: str, port: int) -> str:
    return URL.sub(lambda match: f"{url[: match.start('place')]}127.0.0.1:{port}{match['rest']}", url)


def named_in_settings(
    code: Path, files: Collection[str], set_by_us: Collection[str]
) -> Iterator[ExternalResource]:
    """Searches settings files, for where connections cannot be intercepted.

    An address that is only the default of a variable in `set_by_us` is not used, and does not count.
    """
    for path in sorted(
        each for each in files if _SETTINGS_FILE.search(each) and not _NOT_IN_USE.search(each)
    ):
        if not (code / path).is_file() or (code / path).stat().st_size > _MAX_SETTINGS_BYTES:
            continue
        lines = (code / path).read_text(errors="replace").splitlines()
        lines = ["" if re.match(r"\s*(#|//|;|\*)", line) else line for line in lines]
        for number, line in enumerate(lines):
            seen, near = (
                f"{path}, line {number + 1}, names",
                "\n".join(lines[max(0, number - 2) : number + 1]),
            )
            found = [each for each in named_in_text(line, seen) if each.kind != "server" or _is_called(near)]
            if engine := re.search(r"(?:db\.backends\.|adapter:\s*)(postg\w+|mysql2?)", line):
                near = "\n".join(lines[number : number + 9])
                given = dict(
                    re.findall(
                        r"""\b(host|port)['"]?\s*[:=]\s*['"]?([\w./-]*)['"]?,?\s*(?=[,}\n]|$)""", near.lower()
                    )
                )
                found.append(
                    _database(engine[1].partition("_")[0], given.get("host", ""), given.get("port"), seen)
                )
            if not set(re.findall(r"\w+", near)) & set(set_by_us):
                yield from (each for each in found if _could_be_reached(each))


def _is_called(lines: str) -> bool:
    """Whether the address is one that the app calls, and not an origin that it merely allows."""
    return bool(re.search(r"api|proxy|target|destination|backend", lines, re.I)) and not re.search(
        r"cors|origin", lines.rpartition("\n")[2].lower().replace("changeorigin", "")
    )


def _could_be_reached(server: ExternalResource) -> bool:
    if server.port is None:
        return Path(server.host).exists()
    return server.host != "localhost" or is_taken(server.port)


def _database(word: str, host: str, port: str | None, seen: str) -> ExternalResource:
    given = int(port) if port and port.isdecimal() and int(port) < 2**16 else None
    number = given or DATABASE_PORTS.get(word, 5432)
    kind: Kind = "postgres" if DATABASE_PORTS.get(word, number) == 5432 else "database"
    if host.startswith("/"):
        path = f"{os.path.normpath(host)}/.s.PGSQL.{number}" if not host.endswith(".sock") else host
        return ExternalResource(
            host=path, kind="database" if host.endswith(".sock") else "postgres", seen=seen
        )
    return ExternalResource(
        host=host_name(host or "localhost"), port=number, kind=kind, seen=seen, is_guess=not given
    )
