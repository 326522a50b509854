"""An app on another machine is tested only if the user says so."""

from urllib.parse import urlsplit

from qaloop.core.errors import UsageError
from qaloop.core.project import Project
from qaloop.sandbox.ports import is_local


def require_consent(project: Project, url: str | None = None) -> None:
    app = project.config.app
    host = urlsplit(url or app.url).hostname or ""
    allowed = {urlsplit(each if "//" in each else f"//{each}").hostname for each in app.remote}
    if host and not (is_local(host) or host in allowed or project.allow_remote):
        raise UsageError(
            f"{host} is not this machine, "
            f"and qaloop opens every page and presses every button that it finds. "
            f"If it is yours to test, pass --allow-remote, "
            f'or add remote = ["{host}"] under [app] in qaloop.toml.'
        )
