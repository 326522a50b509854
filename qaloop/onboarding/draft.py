"""The config that `init` proposes: the project's parts, with their env files, database and API joined up."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from qaloop.core.config.app import Service
from qaloop.core.config.sections import USUAL_TESTS
from qaloop.core.errors import UsageError
from qaloop.onboarding.stacks import node, php, postgres, python, static
from qaloop.onboarding.stacks.mail import MailSetup, mail_setup
from qaloop.onboarding.stacks.part import POSTGRES, AppPart, path_in, text_of
from qaloop.sandbox.env_files import EXAMPLES, read_env_file
from qaloop.sandbox.git import ask_git

_BACK_END_FOLDERS = ("backend", "back-end", "api", "server")
_FOLDERS = (".", "frontend", "front-end", "web", "client", "ui", "app", *_BACK_END_FOLDERS, "src")
_ENV_FILES = (".env", ".env.development", ".env.local", ".env.development.local")
_LOCAL_URL = re.compile(r"https?://(?:localhost|127\.0\.0\.1):(\d+)")
_API_VARIABLE = re.compile(r"API|BACKEND|SERVER|PROXY")
_SQL_FILES = ("schema.sql", "db/schema.sql", "init.sql", "db/init.sql", "seed.sql", "db/seed.sql")


@dataclass
class Draft:
    parts: list[AppPart]
    """The one that the browser opens comes first."""
    env: dict[str, str] = field(default_factory=dict)
    env_files: list[str] = field(default_factory=list)
    services: list[Service] = field(default_factory=list)
    seeds: list[str] = field(default_factory=list)
    copy: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    mail: MailSetup | None = None

    def joined(self, key: str) -> str | None:
        return " && ".join(dict.fromkeys(filter(None, (getattr(part, key) for part in self.parts)))) or None

    @property
    def gates(self) -> list[tuple[str, str, str]]:
        """The shipped scripts that make up the gate, each with its options and the folder that it runs in."""
        return list(
            dict.fromkeys(
                (part.gate, part.gate_options, "." if part.is_checked_at_top else part.folder)
                for part in self.parts
            )
        )

    @property
    def cache(self) -> list[str]:
        return list(dict.fromkeys(folder for part in self.parts for folder in part.cache))

    @property
    def test(self) -> str | None:
        """The first part's test command, since one runner cannot take two languages. The gate runs all."""
        return next((part.test for part in self.parts if part.test), None)

    @property
    def tests(self) -> list[str]:
        tested = [part for part in self.parts if part.test][:1] or self.parts
        return list(dict.fromkeys(glob for part in tested for glob in part.tests)) or list(USUAL_TESTS)


def draft_for(root: Path) -> Draft:
    draft = Draft(_parts_of(root))
    folders = list(dict.fromkeys((".", *(part.folder for part in draft.parts))))
    found = (path_in(folder, name) for folder in folders for name in _ENV_FILES)
    draft.env_files = [path for path in found if (root / path).is_file()]
    variables = _variables_in(root, draft.env_files)
    for part in draft.parts:
        draft.env |= part.env
        draft.copy += (path for path in part.copy if not ask_git(root, "ls-files", "--", path))
        draft.seeds += filter(None, [part.seed])
        draft.notes += part.notes
    if not draft.parts and (virtualenv := python.virtualenv_in(root)):
        draft.env |= python.path_with(virtualenv)
    _add_database(draft, root, folders, variables)
    if draft.joined("start") and (mail := mail_setup(root, draft.parts, variables)):
        draft.mail, draft.env = mail, draft.env | mail.env
        draft.copy += mail.files
        draft.notes.append(mail.note)
    if len(draft.parts) > 1:
        _connect_api(draft, root, variables)
    if any(path.lower().endswith((".sqlite3", ".sqlite", ".db")) for path in draft.copy):
        draft.notes.append("The app gets a copy of your SQLite database. Yours is never written to.")
    return draft


def _parts_of(root: Path) -> list[AppPart]:
    members = sorted(node.workspace_folders(root), key=lambda folder: Path(folder).name not in _FOLDERS)
    # Members come before the top, whose scripts only call theirs. Libraries come last.
    apps = [each for each in members if Path(each).name in _FOLDERS or each.startswith("apps/")]
    named = dict.fromkeys((*apps, *_FOLDERS, *members))
    folders = [folder for folder in named if (root / folder).is_dir()]
    scripts = [
        part for each in folders if (part := node.recognise(root, each) or static.recognise_trunk(root, each))
    ]
    front = next((part for part in scripts if part.is_front_end), None)
    apart = [
        each for each in folders if each in _BACK_END_FOLDERS and not (root / each / "__init__.py").exists()
    ]
    back = next(filter(None, (python.recognise(root, folder) for folder in (*apart, *folders))), None)
    servers = (part for part in scripts if not part.is_front_end and not (front and part.folder == "."))
    back = back or next((part for part in servers if not front or part.folder in (*apps, *_FOLDERS)), None)
    if front or back:
        return [part for part in (front, back) if part]
    others = (php.recognise, python.recognise_mkdocs, static.recognise_site, python.recognise_other)
    site = next(filter(None, (recognise(root) for recognise in others)), None)
    return [site] if site else []


def _variables_in(root: Path, env_files: list[str]) -> dict[str, str]:
    files = (read_env_file(root / path, (), {}) for path in env_files)
    return {name: value for file in files for name, value in file.variables.items()}


def _add_database(draft: Draft, root: Path, folders: list[str], variables: dict[str, str]) -> None:
    drivers = list(dict.fromkeys(name for part in draft.parts for name in part.databases))
    pointed, examples = postgres.pointed_variables(variables, POSTGRES in drivers), []
    if drivers == [POSTGRES] and not draft.env_files:
        # A fresh clone has only an example, whose values say nothing about the kind of database.
        found = (path_in(folder, f".env{ending}") for folder in folders for ending in EXAMPLES)
        examples = [path for path in found if (root / path).is_file()]
        with suppress(UsageError):  # An example need not parse.
            pointed = postgres.pointed_variables(_variables_in(root, examples), True, is_example=True)
        examples = examples if pointed else []
        pointed = pointed or postgres.USUAL_VARIABLES
    if not pointed:
        draft.notes += (
            f"The app can use {name}. If it needs that, start one under [[app.services]] and point it there."
            for name in drivers
        )
        return
    if not (programs := postgres.find_programs()):
        draft.notes.append(
            "The app uses PostgreSQL, and qaloop only reads a server that it did not start. "
            "Install the server's programs and run `init` again to give the app one of its own."
        )
        return
    draft.services.append(postgres.service(programs, port := postgres.port_in(pointed)))
    draft.env |= pointed
    draft.env_files += examples
    draft.notes += (f"There is no env file, so the app gets the values in {path}." for path in examples)
    sql = [
        path
        for name in _SQL_FILES
        for folder in folders
        if (root / (path := path_in(folder, name))).is_file()
    ]
    if sql:
        draft.seeds.insert(0, postgres.load_command(programs, port, sql))
    elif migrations := draft.joined("migrate"):
        draft.seeds.insert(0, migrations)
    elif (root / "prisma" / "migrations").is_dir():
        draft.seeds.insert(0, "npx prisma migrate deploy")
    draft.notes.append(
        "[app.env] points the app at a PostgreSQL server of the sandbox's own, which starts empty. "
        "Add rows with app.seed."
    )


def _connect_api(draft: Draft, root: Path, variables: dict[str, str]) -> None:
    """Runs the back end as a service, and points the front end's variables at its port.

    If the port is written into the front end's config instead, the back end takes that port.
    """
    front, back = draft.parts
    settings = "".join(
        text_of(path) for tool in ("vite", "next") for path in (root / front.folder).glob(f"{tool}.config.*")
    )
    named = {name: variables.get(name, "") for name in (*variables, *re.findall(r"\benv\.(\w+)", settings))}
    pointed = {}
    for name, value in named.items():
        if _API_VARIABLE.search(name) and name.endswith("PORT"):
            pointed[name] = "{port.api}"
        elif _API_VARIABLE.search(name) and (
            _LOCAL_URL.match(value) or (not value and re.search("URL|TARGET|ORIGIN", name))
        ):
            pointed[name] = "http://127.0.0.1:{port.api}" + _LOCAL_URL.sub("", value)
        elif re.search("CORS|FRONTEND|ORIGIN", name) and _LOCAL_URL.search(value):
            draft.env[name] = _LOCAL_URL.sub("http://127.0.0.1:{port}", value)
    draft.env |= pointed
    fixed = None if pointed else _LOCAL_URL.search(settings)
    port = fixed[1] if fixed else "{port.api}"
    start = back.start.replace("{port}", port)
    draft.env |= {
        name: value.replace("{port}", port) for name, value in back.env.items() if "{port}" in value
    }
    draft.services.append(
        Service(name="api", start=start, ready=f"tcp://127.0.0.1:{fixed[1]}" if fixed else None)
    )
    if not (pointed or fixed):
        draft.notes.append(
            "Tell the front end where its API is, "
            'with a line like VITE_API_URL = "http://127.0.0.1:{port.api}" under [app.env].'
        )
