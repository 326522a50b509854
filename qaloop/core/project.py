"""The user's project: its checkout, its config and where qaloop keeps its own files."""

from pathlib import Path

from qaloop.core.config import AppConfig, Config
from qaloop.core.documents import load_document, parse_toml
from qaloop.core.errors import UsageError
from qaloop.core.flow import Flow, load_flow
from qaloop.core.record import Record
from qaloop.core.steps.writing import fields_of
from qaloop.core.users import FIRST, VISITOR

CONFIG_NAME = "qaloop.toml"
STATE_NAME = ".qaloop"
FLOWS_FOLDER = "qa/flows"
RULES_FOLDER = "qa/rules"
SIGNED_UP_FOLDER = f"{STATE_NAME}/users"


class Project(Record):
    root: Path
    config: Config
    given: Path
    """Holds `qa/` and the gate script: the checkout itself, or a night's copy made as it started."""
    allow_writes: bool = False
    """Whether an app that qaloop did not start may be written to."""
    allow_remote: bool = False
    """Whether the app may be on another machine."""

    @property
    def state_folder(self) -> Path:
        return self.root / STATE_NAME

    @property
    def why_only_one_copy(self) -> str | None:
        """Why the app cannot be used in two ways at once, if it cannot."""
        app = self.config.app
        if app.start and app.url and "{port" not in app.url:
            return "app.url has no {port}, so only one copy of the app can run"
        if (not app.start and self.allow_writes) or app.reset:
            return "they would write to the same data"
        return None

    def make_state_folder(self) -> Path:
        self.state_folder.mkdir(exist_ok=True)
        if not (self.state_folder / ".gitignore").exists():
            (self.state_folder / ".gitignore").write_text("*\n")
        return self.state_folder

    def path_of(self, written: str) -> Path:
        """For a file that git may ignore, or that lies in the user's home."""
        return self.root / Path(written).expanduser()

    def login(self) -> Flow | None:
        return _load_login(self.given / self.config.app.login) if self.config.app.login else None

    def login_files(self) -> dict[str, Path]:
        """By the user's name. They include the flows with which nights have signed up."""
        app = self.config.app
        return {
            **({FIRST: self.given / app.login} if app.login else {}),
            **self.signed_up(),
            **{name: self.given / user.login for name, user in app.users.items()},
        }

    def signed_up(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted((self.root / SIGNED_UP_FOLDER).glob("*.json"))}

    def require_user(self, name: str) -> None:
        if name not in (known := dict.fromkeys([FIRST, *self.login_files(), VISITOR])):
            raise UsageError(
                f'There is no user "{name}". Choose from {", ".join(known)}, or add [app.users.{name}].'
            )

    def logins(self) -> dict[str, Flow]:
        return {name: _load_login(path) for name, path in self.login_files().items()}

    def switches(self) -> list[Flow]:
        """The flows that turn on the app's own theme or language."""
        return [load_flow(self.given / path) for path in self.config.walkers.flow_files]

    def attached_to(self, url: str) -> "Project":
        """The same project, but using an app that already runs at `url`."""
        app = self.config.app.model_copy(update={"url": _checked(url), "start": None})
        return self.model_copy(update={"config": self.config.model_copy(update={"app": app})})

    def with_backend(self, name: str | None) -> "Project":
        """The same project, with the back end that a flag names, if one does."""
        if name is None:
            return self
        model = self.config.model.model_copy(update={"backend": name})
        return self.model_copy(update={"config": self.config.model_copy(update={"model": model})})


def find_project(
    folder: Path, url: str | None = None, allow_writes: bool = False, allow_remote: bool = False
) -> Project:
    """The nearest project at or above `folder`. With `url` it attaches there, and needs no config."""
    folder = folder.resolve()
    root = next((each for each in (folder, *folder.parents) if (each / CONFIG_NAME).exists()), None)
    if root:
        config = load_document(root / CONFIG_NAME, parse_toml, Config)
    elif url:
        root, config = folder, Config(app=AppConfig(url=_checked(url)))
    else:
        raise UsageError(f"There is no {CONFIG_NAME} in {folder} or above it. Write one with `qaloop init`.")
    project = Project(
        root=root, config=config, given=root, allow_writes=allow_writes, allow_remote=allow_remote
    )
    return project.attached_to(url) if url else project


def find_state(folder: Path) -> Project:
    """For commands that only read what nights stored, which a night with `--url` does without a config."""
    folder = folder.resolve()
    for root in (folder, *folder.parents):
        if (root / CONFIG_NAME).exists():
            break
        if (root / STATE_NAME).is_dir():
            return _without_config(root)
    return find_project(folder)


def stored_project(folder: Path) -> Project:
    """As `find_state`, but a night can be seen and stopped even while its config is half edited."""
    try:
        return find_state(folder)
    except UsageError:
        root = next((each for each in (folder, *folder.parents) if (each / CONFIG_NAME).exists()), folder)
        if not (root / STATE_NAME).is_dir():
            raise
        return _without_config(root.resolve())


def _load_login(path: Path) -> Flow:
    flow = load_flow(path)
    if any(fields_of(step).get("do") == "as" for step in flow.steps):
        raise UsageError(f'{path}: a login is one user\'s, so it cannot hold an "as" step.')
    return flow


def _without_config(root: Path) -> Project:
    return Project(root=root, config=Config(app=AppConfig(url="http://localhost/")), given=root)


def _checked(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise UsageError(f'"{url}" is not an address. It must begin with http:// or https://.')
    return url
