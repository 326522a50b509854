"""An SDK client that sends the key where the config says, and nowhere else."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from anthropic import AsyncAnthropic, DefaultAsyncHttpxClient

from qaloop.core.config import ModelConfig

DEFAULT_URL = "https://api.anthropic.com"


def open_client(config: ModelConfig, key: str) -> AsyncAnthropic:
    # Given no address, the SDK would take one from the environment or a stored login.
    url = config.base_url or DEFAULT_URL
    # A proxy only tunnels HTTPS, but it would read the key in plain HTTP.
    may_use_proxy = urlsplit(url).scheme == "https"
    # Another tool's headers often hold credentials, and they would win over the key.
    with _unset("ANTHROPIC_CUSTOM_HEADERS"):
        return AsyncAnthropic(
            api_key=key,
            base_url=url,
            max_retries=0,  # its retries obey any Retry-After, even one past the deadline
            timeout=config.silence.total_seconds(),
            open_telemetry=False,
            http_client=DefaultAsyncHttpxClient(follow_redirects=False, trust_env=may_use_proxy),
        )


@contextmanager
def _unset(variable: str) -> Iterator[None]:
    value = os.environ.pop(variable, None)
    try:
        yield
    finally:
        if value is not None:
            os.environ[variable] = value
