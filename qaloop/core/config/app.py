"""`[app]`: how to get the app running."""

import os
import re
from datetime import timedelta
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from qaloop.core.durations import Duration
from qaloop.core.errors import UsageError
from qaloop.core.record import Record
from qaloop.core.users import FIRST, VISITOR

APP = "app"
"""The app's own name among its services, as in `{port.app}`."""

MAIL = "mail"
"""The name of the port on which mail is caught."""
MailTls = Literal["starttls", "implicit"]

IN_A_BROWSER = ("web", "page-object")
"""The drivers that have nothing to open without a url."""

NEEDED_FLAGS = {
    "cdp": {
        "--remote-debugging-port|{port}": "--remote-debugging-port={port}",
        "--user-data-dir": "--user-data-dir={data}/profile",
    },
    "mcp": {"--driver|{port}": "--driver {port}"},
}

_NAMED_PORT = re.compile(r"(?<!\$)\{port\.([\w.-]*)\}")


def _inside_the_project(path: str) -> str:
    parts = PurePosixPath(path).parts
    if not parts or parts == ("~",) or path.startswith("/") or {"..", ".git"} & set(parts):
        raise ValueError(f'"{path}" must name something inside the project, relative to qaloop.toml')
    return str(PurePosixPath(path))


def _is_an_origin(origin: str) -> str:
    if not re.match(r"(http|ws)s?://[^/]", origin):
        raise ValueError(f'"{origin}" is not an origin. Write it like https://fonts.example.com')
    return origin


def _as_text(value: object) -> object:
    """TOML's `DEBUG = true` and `WORKERS = 2` mean what they would in a shell."""
    return str(value).lower() if isinstance(value, int | float) else value


OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Names = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], OneOrMore]
ProjectPaths = Annotated[tuple[Annotated[str, AfterValidator(_inside_the_project)], ...], OneOrMore]
Variables = dict[Annotated[str, Field(pattern=r"^[^=\x00]+$")], Annotated[str, BeforeValidator(_as_text)]]


class Service(Record):
    name: str = Field(pattern=r"^[\w-]+$")
    start: str = Field(min_length=1)
    ready: str | None = None
    """A command that exits 0, or a URL that answers, once it is up. Otherwise its port must be open."""
    stop: str | None = None
    contain: bool | None = None
    """Unless told, a service is contained like the app, but for one that a container engine runs."""


class UserConfig(Record):
    login: str = Field(min_length=1)


def _is_free(name: str) -> str:
    if name in (FIRST, VISITOR):
        raise ValueError(f'the name "{name}" is built in. Give this user another')
    if not re.fullmatch(r"[\w-]+", name):
        raise ValueError(f'"{name}" is no name for a user. Use letters, digits, - and _')
    return name


class AppConfig(Record):
    model_config = ConfigDict(serialize_by_alias=True)

    driver: str = "web"
    setup: str | None = None
    build: str | None = None
    seed: str | None = None
    reset: str | None = None
    start: str | None = None
    url: str = ""
    """Empty for an app that has a window and no address."""
    display: Literal["x11", "wayland"] = "x11"
    page_object: str | None = Field(default=None, alias="object")
    """The name on `window` of a canvas app's object, where the page has more than one."""
    login: str | None = None
    users: dict[Annotated[str, AfterValidator(_is_free)], UserConfig] = {}
    mail: bool = False
    """Whether the sandbox catches SMTP on `{port.mail}`."""
    mail_tls: MailTls | None = None
    """For an app that will not send without encryption."""
    basic_auth: str | None = None
    """The environment variable that holds `user:password`, for an app behind HTTP basic authentication."""
    env: Variables = {}
    env_file: Names = ()
    keys: Names = ()
    """The model and cloud keys that the app does get."""
    copied: ProjectPaths = Field(default=(), alias="copy")
    cache: ProjectPaths = ()
    services: tuple[Service, ...] = ()
    disposable: Names = ()
    """Databases and servers that qaloop did not start, but may seed and write to."""
    remote: Names = ()
    """Hosts other than this machine that may be tested."""
    branch: str | None = None
    origins: Annotated[tuple[Annotated[str, AfterValidator(_is_an_origin)], ...], OneOrMore] = ()
    build_timeout: Duration = timedelta(minutes=30)
    start_timeout: Duration = timedelta(minutes=1)

    @property
    def launch(self) -> str:
        """`start`, with the flags that its driver needs and that it leaves out."""
        start = self.start or ""
        flags = {} if self.url and self.driver == "mcp" else NEEDED_FLAGS.get(self.driver, {})
        return " ".join([start, *(flag for sign, flag in flags.items() if not re.search(sign, start))])

    def credentials(self) -> tuple[str, str] | None:
        """For HTTP basic authentication: those in `url`, or else those that `basic_auth` names."""
        address = urlsplit(self.url)
        if address.username is not None:
            return unquote(address.username), unquote(address.password or "")
        if not self.basic_auth:
            return None
        user, colon, password = os.environ.get(self.basic_auth, "").partition(":")
        if not colon:
            raise UsageError("The variable that app.basic_auth names is not set to user:password. Export it.")
        return user, password

    @property
    def login_files(self) -> list[str]:
        return [path for path in (self.login, *(user.login for user in self.users.values())) if path]

    @property
    def port_names(self) -> list[str]:
        return [APP, *(service.name for service in self.services), *[MAIL] * self.mail]

    @property
    def commands(self) -> list[str]:
        of_services = (text for each in self.services for text in (each.start, each.ready, each.stop))
        return [
            text for text in (self.setup, self.build, self.seed, self.reset, self.start, *of_services) if text
        ]

    @model_validator(mode="before")
    @classmethod
    def _start_alone_is_a_desktop_app(cls, given: Any) -> Any:
        """Unless it is handed a port: then it is a server whose url was forgotten."""
        if (
            isinstance(given, dict)
            and "url" not in given
            and "{port}" not in str(given.get("start", "{port}"))
        ):
            return {"driver": "desktop"} | given
        return given

    @model_validator(mode="after")
    def _url_can_be_reached(self) -> Self:
        if not self.url:
            if self.driver in IN_A_BROWSER:
                raise ValueError("url is required. Only a desktop app does with start alone")
            if not self.start:
                raise ValueError(f"the {self.driver} driver needs start, the command that opens the app")
            return self
        if not self.url.startswith(("http://", "https://")):
            raise ValueError(f'url must begin with http:// or https://, and is "{self.url}"')
        if "{port" in self.url and not self.start:
            raise ValueError("url holds {port}, but there is no start command to give that port to")
        return self

    @model_validator(mode="after")
    def _encrypts_only_mail_that_is_caught(self) -> Self:
        if self.mail_tls and not self.mail:
            raise ValueError("mail_tls is set, but no mail is caught. Set mail = true")
        return self

    @model_validator(mode="after")
    def _each_named_port_has_one_service(self) -> Self:
        names = self.port_names
        if taken := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f'the name "{taken}" is taken: give each service a name of its own')
        for text in (*self.commands, self.url, *self.env.values(), *self.origins):
            for name in _NAMED_PORT.findall(text):
                if name == MAIL and name not in names:
                    raise ValueError("{port.mail} is used, but no mail is caught. Set mail = true")
                if name not in names:
                    raise ValueError(f'{{port.{name}}} is used, but no [[app.services]] has name = "{name}"')
        return self
