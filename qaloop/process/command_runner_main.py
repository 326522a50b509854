"""The command runner's own process. It runs inside the containment, so it uses only the standard library.

Each request comes with a channel of its own and is served by a fork. What it started lasts until that
channel closes, which the kernel sees to however the other side dies.
"""

# pathlib would double the time that this program takes to start.
# ruff: noqa: PTH103, PTH108, PTH120, PTH123, PTH208

import ctypes
import json
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import time
from _thread import start_new_thread
from contextlib import suppress

GRACE_SECONDS = 2.0
STOP_SECONDS = 30.0
PR_SET_CHILD_SUBREAPER = 36
NO_SUBREAPER = "--no-subreaper"
RESET_ON_CLOSE = struct.pack("ii", 1, 0)


def main(control: socket.socket, lock: int) -> None:
    os.set_inheritable(lock, False)
    adopt_orphans()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, lambda *_: None)  # Unlike SIG_IGN, commands do not inherit a handler.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    is_closing, stays_open = os.pipe()
    all_served, is_serving = os.pipe()
    with suppress(OSError):
        control.send(b"\n")
        while files := socket.recv_fds(control, 1, 2)[1]:
            if os.fork() == 0:
                control.close()
                os.close(stays_open)
                serve(socket.socket(fileno=files[0]), files[1:], is_closing)
            for file in files:
                os.close(file)
    os.close(stays_open)
    os.close(is_serving)
    os.read(all_served, 1)
    end_descendants(watch_children())


def serve(channel: socket.socket, files: list[int], is_closing: int) -> None:
    try:
        request = json.loads(channel.makefile("rb").readline())
        match request["do"]:
            case "run":
                command = ServedCommand(channel, files[0], request["folder"], request["environment"])
                command.run(request["command"], request["is_lasting"], is_closing)
                command.end(request["stop"], request["owed"])
            case "probe":
                with suppress(OSError), connect(request["port"]):
                    channel.send(b"\n")
            case "expose":
                start_new_thread(relay, (socket.socket(fileno=files[0]), request["port"]))
                select.select([channel.fileno(), is_closing], [], [])
            case "listen":
                for address in request["addresses"]:
                    with suppress(OSError), listen(address) as listener:
                        socket.send_fds(channel, [b"\n"], [listener.fileno()])
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(0)


class ServedCommand:
    def __init__(self, channel: socket.socket, log: int, folder: str, environment: dict[str, str]) -> None:
        self._channel, self._log, self._folder, self._environment = channel, log, folder, environment
        self._started: list[subprocess.Popen[bytes]] = []
        self._child_ended = watch_children()
        adopt_orphans()

    def run(self, command: str, is_lasting: bool, is_closing: int) -> None:
        # Some dev servers quit at the end of their input, so theirs is held open.
        process = self._start(command, subprocess.PIPE if is_lasting else subprocess.DEVNULL)
        awaited = [self._child_ended, self._channel.fileno(), is_closing]
        while select.select(awaited, [], [])[0] == [self._child_ended]:
            os.read(self._child_ended, 4096)
            if (exit_code := reap().get(process.pid)) is not None:
                with suppress(OSError):
                    self._channel.send(b"%d\n" % exit_code)

    def end(self, stop: str | None, owed: str | None) -> None:
        try:
            if stop and owed:
                process, end = self._start(stop, subprocess.DEVNULL), time.monotonic() + STOP_SECONDS
                while (exit_code := reap().get(process.pid)) is None and time.monotonic() < end:
                    wait_for_child(self._child_ended, end)
                if exit_code is None or exit_code >= 0:  # One that was killed is still owed.
                    os.unlink(owed)
        finally:
            end_descendants(self._child_ended)

    def _start(self, command: str, stdin: int) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=self._folder,
            env=self._environment,
            stdin=stdin,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )
        self._started.append(process)  # A collected Popen would take its own exit code.
        return process


def adopt_orphans() -> None:
    """So that a process which detaches itself is still a descendant. Elsewhere it is found by its mark."""
    if sys.platform == "linux" and NO_SUBREAPER not in sys.argv:
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def watch_children() -> int:
    """Returns a pipe that becomes readable whenever a child exits."""
    child_ended, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    return child_ended


def wait_for_child(child_ended: int, end: float) -> None:
    if select.select([child_ended], [], [], max(0.0, end - time.monotonic()))[0]:
        os.read(child_ended, 4096)


def reap() -> dict[int, int]:
    exit_codes = {}
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            exit_codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    return exit_codes


def has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def end_descendants(child_ended: int) -> None:
    """Asks first, then kills. A process may fork between a look and a kill, so it looks again."""
    for number, seconds in ((signal.SIGTERM, GRACE_SECONDS), *[(signal.SIGKILL, 0.2)] * 25):
        if not has_children():
            return
        for pid in descendants():
            with suppress(OSError):
                os.kill(pid, number)
        end = time.monotonic() + seconds
        while has_children() and time.monotonic() < end:
            wait_for_child(child_ended, end)


def descendants() -> list[int]:
    parents = parents_by_process()
    found = [os.getpid()]
    for ancestor in found:
        found += [pid for pid, parent in parents.items() if parent == ancestor]
    return found[1:]


def parents_by_process() -> dict[int, int]:
    parents = {}
    if sys.platform == "linux":
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
                parents[int(name)] = int(stat.read().rpartition(b")")[2].split()[1])
    else:
        numbers = subprocess.check_output(["/bin/ps", "-A", "-o", "pid=", "-o", "ppid="]).split()
        parents = dict(zip(map(int, numbers[::2]), map(int, numbers[1::2]), strict=True))
    return parents


def connect(port: int) -> socket.socket:
    try:
        return socket.create_connection(("127.0.0.1", port))
    except OSError:
        return socket.create_connection(("::1", port))


def listen(address: str | list[str | int]) -> socket.socket:
    if isinstance(address, str):
        with suppress(FileNotFoundError):
            os.unlink(address)
        os.makedirs(os.path.dirname(address), exist_ok=True)
        return socket.create_server(address, family=socket.AF_UNIX)
    family = socket.AF_INET6 if address[0] == "::1" else socket.AF_INET
    return socket.create_server(tuple(address), family=family)


def relay(listener: socket.socket, port: int) -> None:
    """The listener was made outside, so its connections come from there."""
    while True:
        with suppress(OSError):
            start_new_thread(relay_connection, (listener.accept()[0], port))


def relay_connection(outer: socket.socket, port: int) -> None:
    # Closed in order, a connection to an app that is down would look like the app's own empty answer.
    outer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, RESET_ON_CLOSE)
    with suppress(OSError), outer, connect(port) as inner:
        outer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, bytes(8))
        for end in (inner, outer):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        start_new_thread(copy_stream, (outer.dup(), inner.dup()))
        copy_stream(inner.dup(), outer.dup())


def copy_stream(source: socket.socket, sink: socket.socket) -> None:
    with source, sink:
        with suppress(OSError):
            while chunk := source.recv(1 << 18):
                sink.sendall(chunk)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]))
