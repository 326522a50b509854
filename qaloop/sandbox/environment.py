"""The environment of everything that runs in a sandbox: built from empty, so that no key gets in."""

import os
from pathlib import Path

OWNER = "QALOOP_OWNER"
"""Marks each process that qaloop starts, so that it is found even after it leaves its parent."""

_KEPT = (
    *("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME", "SHELL", "JAVA_HOME", OWNER),
    # Behind a company's proxy, no package installs without these.
    *(
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
        "REQUESTS_CA_BUNDLE",
        "CURL_CA_BUNDLE",
        "NODE_EXTRA_CA_CERTS",
        "PIP_CERT",
    ),
)
_TOOLCHAINS = {"PYENV_ROOT": ".pyenv", "NVM_DIR": ".nvm", "RUSTUP_HOME": ".rustup"}
"""Version managers look under HOME unless they are told where they live."""


def without_keys() -> dict[str, str]:
    """For qaloop's own helpers, which keep the user's HOME (fonts, git's identity)."""
    return {name: os.environ[name] for name in (*_KEPT, "HOME", "TMPDIR") if name in os.environ}


def sandbox_environment(home: Path, temp: Path) -> dict[str, str]:
    toolchains = {
        name: os.environ.get(name, str(Path.home() / folder)) for name, folder in _TOOLCHAINS.items()
    }
    return {
        **without_keys(),
        **{name: folder for name, folder in toolchains.items() if Path(folder).is_dir()},
        "HOME": str(home),
        "TMPDIR": str(temp),
        "PYTHONUNBUFFERED": "1",  # Or a crash takes the app's last output with it.
        "PYTHONDONTWRITEBYTECODE": "1",  # Bytecode is stale when a checkout swaps a file within a second.
        "BROWSER": "true",  # Dev servers like to open the user's browser.
    }
