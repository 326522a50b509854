"""Starting a keeper, and asking things of it."""

import fcntl
import json
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from qaloop.core.errors import CannotRun
from qaloop.sandbox.keeper import program

PROGRAM = Path(program.__file__).resolve()
PYTHON = Path(sys.executable).resolve()
PATIENCE_SECONDS = program.STOP_SECONDS + 30

Address = str | tuple[str, int]
"""The path of a Unix socket, or a host and a port."""

_open_keepers: dict["Keeper", Path] = {}


class Keeper:
    def __init__(self, wrapper: Sequence[str], folder: Path, adopts: bool = True) -> None:
        """`wrapper` is the command that contains it, if any. Its lock and its log go in `folder`."""
        self.adopts = adopts and sys.platform == "linux"
        self._log = folder / "keeper.log"
        self._control, theirs = socket.socketpair()
        self._control.settimeout(PATIENCE_SECONDS)
        with theirs, (folder / "keeper.lock").open("a") as lock, self._log.open("ab") as log:
            fcntl.flock(lock, fcntl.LOCK_SH)
            files = (theirs.fileno(), lock.fileno())
            command = [*wrapper, str(PYTHON), "-I", "-S", "-X", "utf8", str(PROGRAM), *map(str, files)]
            command += [] if self.adopts else [program.NO_SUBREAPER]
            # Neither a child of the round nor marked as its own: it must outlive a round that is killed.
            subprocess.run(
                ["/bin/sh", "-c", '"$@" &', "sh", *command],
                cwd="/",
                env={},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=files,
                start_new_session=True,
            )
        if not receive(self._control):
            self._control.close()
            raise self.failure()
        _open_keepers[self] = folder

    def ask(self, do: str, file: int | None = None, **details: object) -> socket.socket:
        """What this starts lasts until the channel that it returns is hung up."""
        channel, theirs = socket.socketpair()
        channel.settimeout(PATIENCE_SECONDS)
        try:
            with theirs:
                socket.send_fds(self._control, [b"\n"], [theirs.fileno(), *([] if file is None else [file])])
            channel.sendall(json.dumps({"do": do, **details}).encode() + b"\n")
        except OSError as error:
            channel.close()
            raise self.failure() from error
        return channel

    def is_open(self, port: int) -> bool:
        with self.ask("probe", port=port) as channel:
            return bool(receive(channel))

    def expose(self, listener: socket.socket) -> socket.socket:
        """Joins the listener's connections to the same port inside."""
        return self.ask("expose", listener.fileno(), port=listener.getsockname()[1])

    def listen(self, addresses: Sequence[Address]) -> list[socket.socket]:
        """Listeners inside, at those of the addresses that are free there."""
        listeners = []
        with self.ask("listen", addresses=addresses) as channel:
            while files := socket.recv_fds(channel, 1, 1)[1]:
                listeners.append(socket.socket(fileno=files[0]))
                listeners[-1].set_inheritable(False)
        return listeners

    def close(self) -> None:
        _open_keepers.pop(self, None)
        hang_up(self._control)

    def failure(self) -> CannotRun:
        said = " ".join(self._log.read_text(errors="replace").splitlines()[-1:]) or "It was killed."
        return CannotRun(f"The process that runs the sandbox's commands is gone. {said}")


def receive(channel: socket.socket) -> bytes:
    try:
        return channel.recv(64)
    except OSError:
        return b""


def hang_up(channel: socket.socket) -> None:
    """Returns once the other side has ended what it started."""
    with channel, suppress(OSError):
        channel.shutdown(socket.SHUT_WR)
        while channel.recv(64):
            pass


def await_keepers(folder: Path, seconds: float = PATIENCE_SECONDS) -> None:
    """Those of a round that died may still be stopping its services."""
    for keeper in [keeper for keeper, home in _open_keepers.items() if home == folder]:
        keeper.close()
    end = time.monotonic() + seconds
    with (folder / "keeper.lock").open("a") as lock:
        while time.monotonic() < end:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(program.POLL_SECONDS)
