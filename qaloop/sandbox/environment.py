"""The environment and HOME of a sandbox: no keys, but the user's toolchains and registries."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from qaloop.core.config import AppConfig
from qaloop.core.documents import read_text
from qaloop.process.owners import OWNER
from qaloop.sandbox.layout import Layout
from qaloop.sandbox.placeholders import fill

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

_TOOLCHAINS_IN_HOME = (
    ".pyenv", ".python-version", ".local/bin", ".local/lib", ".local/pipx", ".local/share/pipx",
    ".local/share/uv/python", ".local/share/uv/tools", ".local/share/pypoetry", ".nvm", ".nvmrc", ".nodenv",
    ".node-version", ".volta", ".fnm", ".local/share/fnm", ".bun/bin", ".deno/bin", ".rustup", ".cargo/bin",
    ".cargo/env", ".rbenv", ".rvm", ".goenv", ".jenv", ".sdkman", "go/bin", ".asdf", ".tool-versions",
    ".local/share/mise", ".config/mise/config.toml", ".nix-profile", ".cache/ms-playwright",
    ".cache/Cypress", ".cache/puppeteer", "Library/Caches/ms-playwright",
)  # fmt: skip
_FOLDER_VARIABLES = {
    "PYENV_ROOT": ".pyenv",
    "NVM_DIR": ".nvm",
    "RUSTUP_HOME": ".rustup",
    "NODENV_ROOT": ".nodenv",
    "RBENV_ROOT": ".rbenv",
    "VOLTA_HOME": ".volta",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "SDKMAN_DIR": ".sdkman",
    **dict.fromkeys(("ASDF_DIR", "FNM_DIR", "JAVA_HOME", "GOROOT", "DOTNET_ROOT", "CONDA_PREFIX"), ""),
    **dict.fromkeys(("UV_PYTHON_INSTALL_DIR", "PLAYWRIGHT_BROWSERS_PATH"), ""),
}
_VERSION_VARIABLE = re.compile(r"(PYENV|NODENV|RBENV|(ASDF|MISE)_\w+)_VERSION|RUSTUP_TOOLCHAIN")

_REGISTRY_SETTINGS = (
    ".npmrc",
    ".yarnrc.yml",
    ".config/pip/pip.conf",
    ".config/uv/uv.toml",
    ".cargo/config.toml",
)
_REGISTRY_VARIABLE = re.compile(
    r"(https?|all|no)_proxy|(pip|uv)_\w*(index|index_url|timeout)|(npm_config|corepack_npm)_registry|goproxy",
    re.I,
)
_LOGIN = re.compile(r"auth|token|password|secret|credential|\bkey\b|://[^/\s]*@", re.I)


def without_keys() -> dict[str, str]:
    """A minimal environment for qaloop's own helpers, with the user's HOME (fonts, git's identity)."""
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
    """The base environment, to which the env files and `app.env` are added."""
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


def toolchain_variables() -> dict[str, str]:
    """Tells version managers where they live, since they would look in the sandbox's HOME."""
    folders = {
        name: os.environ.get(name) or (default and str(Path.home() / default))
        for name, default in _FOLDER_VARIABLES.items()
    }
    versions = {name: value for name, value in os.environ.items() if _VERSION_VARIABLE.fullmatch(name)}
    return {name: folder for name, folder in folders.items() if folder and Path(folder).is_dir()} | versions


def toolchain_paths() -> list[Path]:
    named = (Path(value) for name, value in toolchain_variables().items() if name in _FOLDER_VARIABLES)
    return [*(path for part in _TOOLCHAINS_IN_HOME if (path := Path.home() / part).exists()), *named]


def registry_variables() -> dict[str, str]:
    """Proxies and mirrors, for set-up. One that holds a login must be named in `app.keys`."""
    found = ((name, value) for name, value in os.environ.items() if _REGISTRY_VARIABLE.fullmatch(name))
    return {name: value for name, value in found if not _LOGIN.search(value)}


def populate_home(home: Path) -> None:
    """Links the toolchains into a private HOME, and copies the registries' settings without their logins."""
    for part in _TOOLCHAINS_IN_HOME:
        if (Path.home() / part).exists() and not (home / part).is_symlink():
            (home / part).parent.mkdir(parents=True, exist_ok=True)
            (home / part).symlink_to(Path.home() / part)
    for part in _REGISTRY_SETTINGS:
        if (Path.home() / part).is_file():
            lines = read_text(Path.home() / part).splitlines(keepends=True)
            (home / part).parent.mkdir(parents=True, exist_ok=True)
            (home / part).write_text("".join(line for line in lines if not _LOGIN.search(line)))
