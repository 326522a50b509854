"""An app with no address. It counts the presses of `a` that come over a Unix socket."""

import os
import socket
from pathlib import Path

Path(os.environ["SOCKET"]).unlink(missing_ok=True)
server = socket.socket(socket.AF_UNIX)
server.bind(os.environ["SOCKET"])
server.listen()
presses = 0
while True:
    with server.accept()[0] as caller:
        presses += caller.recv(99) == b"a"
        caller.send(str(presses).encode())
