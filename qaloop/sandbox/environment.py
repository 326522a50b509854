"""The environment of everything that runs in a sandbox: built from empty, so that no key gets in."""

import os
from collections.abc import Mapping
from pathlib import Path

from qaloop.core.config import AppConfig
from qaloop.process.owners import OWNER
from qaloop.sandbox.layout import Layout
from qaloop.sandbox.placeholders import fill
from qaloop.sandbox.toolchains import toolchain_variables

CERTIFICATES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "PIP_CERT", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"),
)
"""Behind a company's proxy, no package installs without these."""

_KEPT = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME", "SHELL", OWNER, *CERTIFICATES)
_QUIET = {
    "PYTHONUNBUFFERED": "1",  # Or a crash takes the app's last output with it.
    "PYTHONDONTWRITEBYTECODE": "1",  # Bytecode is stale when a checkout swaps a file within a second.
    "UV_COMPILE_BYTECODE": "1",  # So what is installed is not compiled anew at every start.
    "BROWSER": "true",  # Dev servers like to open the user's browser.
    "DO_NOT_TRACK": "1",
    "NEXT_TELEMETRY_DISABLED": "1",
    "npm_config_update_notifier": "false",
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
}


def without_keys() -> dict[str, str]:
    """For qaloop's own helpers, which keep the user's HOME (fonts, git's identity)."""
    return {name: os.environ[name] for name in (*_KEPT, "HOME", "TMPDIR") if name in os.environ}


def configured_variables(app: AppConfig, values: Mapping[str, str], code: Path) -> dict[str, str]:
    variables = {name: fill(value, values) for name, value in app.env.items()}
    if "PATH" in variables:
        inherited = os.environ.get("PATH", os.defpath)
        entries = variables["PATH"].split(os.pathsep)
        whole = (inherited if each in ("$PATH", "${PATH}") else str(code / each) for each in entries)
        variables["PATH"] = os.pathsep.join(whole)
    return variables


def sandbox_environment(layout: Layout, app: AppConfig) -> dict[str, str]:
    """What lies beneath the env file and `app.env`."""
    return {
        "PATH": os.defpath,
        **without_keys(),
        **toolchain_variables(),
        **_QUIET,
        **{name: os.environ[name] for name in app.keys if name in os.environ},
        "HOME": str(layout.home),
        "TMPDIR": str(layout.temp),
        # Or Compose would take over the user's own containers and volumes.
        "COMPOSE_PROJECT_NAME": f"{layout.folder.parent.name}-{layout.folder.name}".lower(),
    }
