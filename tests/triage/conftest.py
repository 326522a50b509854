import threading
from contextlib import ExitStack, contextmanager

import pytest

from qaloop.triage.server import TriageServer


@contextmanager
def serving(project, port=0):
    server = TriageServer(project, port)
    thread = threading.Thread(target=server.serve)
    thread.start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join()


@pytest.fixture
def serve():
    """`serve(morning)` gives the address of its triage page."""
    with ExitStack() as stack:
        yield lambda morning: stack.enter_context(serving(morning.project))
