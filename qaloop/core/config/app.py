"""`[app]`: how to get the app running."""

from datetime import timedelta
from typing import Self

from pydantic import model_validator

from qaloop.core.durations import Duration
from qaloop.core.record import Record


class AppConfig(Record):
    driver: str = "web"
    setup: str | None = None
    build: str | None = None
    seed: str | None = None
    start: str | None = None
    url: str
    login: str | None = None
    env: dict[str, str] = {}
    branch: str | None = None
    origins: tuple[str, ...] = ()
    build_timeout: Duration = timedelta(minutes=30)
    start_timeout: Duration = timedelta(minutes=1)

    @model_validator(mode="after")
    def _url_can_be_reached(self) -> Self:
        if not self.url.startswith(("http://", "https://")):
            raise ValueError(f'url must begin with http:// or https://, and is "{self.url}"')
        if "{port}" in self.url and not self.start:
            raise ValueError("url holds {port}, but there is no start command to give that port to")
        return self
