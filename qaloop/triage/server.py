"""Serving the triage page on loopback."""

import os
import secrets
import socket
from contextlib import suppress

import uvicorn

from qaloop.core.errors import CannotRun, UsageError
from qaloop.core.project import Project
from qaloop.triage.guard import Guard
from qaloop.triage.routes import triage_app


class TriageServer:
    def __init__(self, project: Project, port: int = 0) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OverflowError as error:
            raise UsageError(f"{port} is not a port. Give one from 1 to 65535.") from error
        except OSError as error:
            why = os.strerror(error.errno or 0)
            raise CannotRun(f"Port {port} cannot be used: {why}. Leave out --port for a free one.") from error
        # In the path and not in a cookie, which the browser would hand to every other port of this machine.
        token = secrets.token_urlsafe(24)
        port = self._socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}/{token}/"
        guarded = Guard(triage_app(project, token), token, port)
        self._server = uvicorn.Server(
            uvicorn.Config(guarded, log_level="error", ws="none", timeout_graceful_shutdown=1)
        )

    def serve(self) -> None:
        """Until Ctrl-C, SIGTERM or `stop`."""
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True
