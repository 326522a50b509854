"""What compilers, version managers and package managers keep in the user's home."""

import os
import re
from pathlib import Path

from qaloop.core.documents import read_text

_IN_HOME = (
    *(".pyenv", ".python-version", ".local/bin", ".local/lib", ".local/pipx", ".local/share/pipx"),
    *(".local/share/uv/python", ".local/share/uv/tools", ".local/share/pypoetry"),
    *(
        ".nvm",
        ".nvmrc",
        ".nodenv",
        ".node-version",
        ".volta",
        ".fnm",
        ".local/share/fnm",
        ".bun/bin",
        ".deno/bin",
    ),
    *(".rustup", ".cargo/bin", ".cargo/env", ".rbenv", ".rvm", ".goenv", ".jenv", ".sdkman", "go/bin"),
    *(".asdf", ".tool-versions", ".local/share/mise", ".config/mise/config.toml", ".nix-profile"),
    *(".cache/ms-playwright", ".cache/Cypress", ".cache/puppeteer", "Library/Caches/ms-playwright"),
)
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


def toolchain_variables() -> dict[str, str]:
    """Version managers look under HOME unless they are told where they live."""
    folders = {
        name: os.environ.get(name) or (default and str(Path.home() / default))
        for name, default in _FOLDER_VARIABLES.items()
    }
    versions = {name: value for name, value in os.environ.items() if _VERSION_VARIABLE.fullmatch(name)}
    return {name: folder for name, folder in folders.items() if folder and Path(folder).is_dir()} | versions


def toolchain_paths() -> list[Path]:
    named = (Path(value) for name, value in toolchain_variables().items() if name in _FOLDER_VARIABLES)
    return [*(path for part in _IN_HOME if (path := Path.home() / part).exists()), *named]


def registry_variables() -> dict[str, str]:
    """Proxies and mirrors, for set-up. One that holds a login must be named in `app.keys`."""
    found = ((name, value) for name, value in os.environ.items() if _REGISTRY_VARIABLE.fullmatch(name))
    return {name: value for name, value in found if not _LOGIN.search(value)}


def furnish_home(home: Path) -> None:
    """Links the toolchains into a private HOME, and copies the registries' settings without their logins."""
    for part in _IN_HOME:
        if (Path.home() / part).exists() and not (home / part).is_symlink():
            (home / part).parent.mkdir(parents=True, exist_ok=True)
            (home / part).symlink_to(Path.home() / part)
    for part in _REGISTRY_SETTINGS:
        if (Path.home() / part).is_file():
            lines = read_text(Path.home() / part).splitlines(keepends=True)
            (home / part).parent.mkdir(parents=True, exist_ok=True)
            (home / part).write_text("".join(line for line in lines if not _LOGIN.search(line)))
