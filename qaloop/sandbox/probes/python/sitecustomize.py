"""Runs coverage.py in the app's own Python, and tells qaloop which lines ran each time that it asks.

Any Python 3 may load this. It prints nothing, writes no file, and lets no error reach the app.
"""

import _socket  # Beneath what gevent patches, and unseen by `threading`.
import _thread
import atexit
import importlib
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
TOP = os.path.dirname(HERE)
WARNINGS = ["already-imported", "no-ctracer", "no-sysmon", "trace-changed", "include-ignored"]
LAST_WORDS_SECONDS = 1


class Probe:
    def __init__(self):
        import json

        self.encode, self.start_thread = json.dumps, _thread.start_new_thread
        self.lines, self.trouble, self.connection = {}, "", None
        try:
            with open(os.path.join(TOP, "settings.json"), encoding="utf-8") as file:
                self.lines = start_coverage(json.load(file)["python"])
        except Exception as error:
            version = ".".join(map(str, sys.version_info[:2]))
            self.trouble = "coverage.py did not start in Python " + version + ": " + repr(error)
        self.connect()
        os.register_at_fork(after_in_child=self.connect)
        atexit.register(self.leave)

    def connect(self):
        try:
            if self.connection:  # It is the parent's.
                self.connection.close()
            self.connection = _socket.socket(_socket.AF_UNIX)
            self.connection.settimeout(LAST_WORDS_SECONDS)
            self.connection.connect(os.path.join(TOP, "socket"))
            self.connection.settimeout(None)
            self.start_thread(self.serve, (self.connection,))
        except (OSError, RuntimeError):
            pass

    def serve(self, connection):
        try:
            while connection.recv(1):
                self.tell(connection)
        except Exception:
            pass

    def leave(self):
        try:
            self.connection.settimeout(LAST_WORDS_SECONDS)
            self.tell(self.connection)
        except Exception:
            pass

    def tell(self, connection):
        ran = {}
        for path, lines in self.lines.copy().items():
            if lines:
                ran[path] = list(lines)
                lines.difference_update(ran[path])  # In place, since the tracers hold this very set.
        if ran and hasattr(sys, "monitoring"):
            sys.monitoring.restart_events()  # Or each line would be told only once.
        answer = {"language": "Python", "lines": ran, "trouble": self.trouble}
        connection.sendall(self.encode(answer).encode() + b"\n")


def start_coverage(include):
    """Gives the tracers' sets of lines by file. The public way to them goes through SQLite at each take."""
    if sys.version_info >= (3, 11):  # An older Python needs a coverage.py of its own.
        sys.path.insert(0, os.path.join(TOP, "library"))
    import coverage

    measuring = coverage.Coverage(data_file=None, config_file=False, include=include)
    measuring.set_option("run:disable_warnings", WARNINGS)
    if hasattr(sys, "monitoring"):
        measuring.set_option("run:core", "sysmon")
    measuring.start()
    return measuring._collector.data


def main():
    path = [each for each in sys.path if os.path.abspath(each) != HERE]
    loaded = set(sys.modules)
    try:
        Probe()
    except Exception:
        pass
    sys.path[:] = path
    # The app may have a module of its own by one of these names.
    folders = {os.getcwd(), os.path.dirname(os.path.abspath((getattr(sys, "argv", None) or ["."])[0]))}
    for name in set(sys.modules) - loaded:
        top = name.partition(".")[0]
        places = (os.path.join(folder, top + end) for folder in folders for end in (".py", "/__init__.py"))
        if top == "coverage" or any(map(os.path.exists, places)):
            del sys.modules[name]
    this = sys.modules.pop("sitecustomize")
    try:
        importlib.import_module("sitecustomize")  # The one that this file hides.
    except ImportError:
        pass
    finally:
        sys.modules.setdefault("sitecustomize", this)


main()
