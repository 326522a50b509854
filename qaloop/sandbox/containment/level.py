"""Which level of containment is in force, found by trying it."""

import os
import re
import shutil
import sys
from functools import cache
from typing import Literal

from qaloop.core.config import Config
from qaloop.core.record import Record
from qaloop.core.text import one_line
from qaloop.process.programs import run_program

# What root needs to run a server as another user, and to end it. Mounting is not among them.
_ROOT_CAPABILITIES = (
    "SETUID", "SETGID", "CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "NET_BIND_SERVICE", "AUDIT_WRITE",
)  # fmt: skip


class Containment(Record):
    level: Literal["contained", "tracked"]
    has_network: bool
    reason: str = ""
    """Why commands are only tracked."""
    bubblewrap: tuple[str, ...] = ()
    """The start of a command line that works on this machine."""

    def __str__(self) -> str:
        return f"Containment: {self.description}"

    @property
    def description(self) -> str:
        if self.level == "tracked":
            return (
                "tracked. Commands get a clean environment and are all ended, "
                f"but can reach your files and the network, because {self.reason}."
            )
        network = "have the network (sandbox.network)" if self.has_network else "have no network after set-up"
        return f"contained. Commands write only to their sandbox, cannot read your home, and {network}."


def find_containment(config: Config) -> Containment:
    program = shutil.which("bwrap")
    if not config.sandbox.contain:
        reason = "sandbox.contain is false"
    elif runs_containers(config.app.start or ""):
        reason = "app.start runs a container engine, which bubblewrap cannot hold"
    elif sys.platform != "linux":
        reason = "bubblewrap exists only on Linux"
    elif not program:
        reason = "bubblewrap is not installed (the package is called bubblewrap)"
    else:
        command, complaint = _probe_bubblewrap(program)
        if command:
            return Containment(level="contained", has_network=config.sandbox.network, bubblewrap=command)
        reason = f"bubblewrap cannot make namespaces here ({complaint}); allow user namespaces to use it"
    return Containment(level="tracked", has_network=True, reason=reason)


def runs_containers(command: str) -> bool:
    return bool(re.search(r"(^|[\s;&|(])(\S*/)?(docker|podman|nerdctl)(-compose)?\s", command))


@cache
def _probe_bubblewrap(program: str) -> tuple[tuple[str, ...], str]:
    common = (program, "--unshare-pid", "--unshare-ipc", "--as-pid-1")
    variants: list[tuple[str, ...]] = [common]
    if os.geteuid() == 0:
        capabilities = (
            "--cap-drop",
            "ALL",
            *(word for name in _ROOT_CAPABILITIES for word in ("--cap-add", f"CAP_{name}")),
        )
        variants = [(*common, *capabilities), (*common, "--unshare-user", *capabilities)]
    trial = ("--unshare-net", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "/bin/sh", "-c", ":")
    complaint = ""
    for variant in variants:
        try:
            done = run_program([*variant, *trial], environment={}, seconds=60)
        except OSError as error:
            return (), one_line(str(error))
        if done.exit_code == 0:
            return variant, ""
        complaint = one_line(done.stderr)
    return (), complaint
