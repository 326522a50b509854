"""A virtual screen, and the pointer and keyboard of someone who sits before it."""

import os
import subprocess
from contextlib import contextmanager

from tests.support.command_line import environment


class Person:
    def __init__(self, display):
        self.display = display

    def does(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=environment(DISPLAY=self.display), check=True)


@contextmanager
def person_at_a_screen():
    reading, writing = os.pipe()
    command = [
        "Xvfb",
        "-displayfd",
        str(writing),
        "-screen",
        "0",
        "1400x1100x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    command += ["-r"]  # On a busy machine, a key may be held long enough to repeat.
    server = subprocess.Popen(command, pass_fds=[writing], env=environment(), stderr=subprocess.DEVNULL)
    os.close(writing)
    try:
        with os.fdopen(reading) as told:
            yield Person(f":{told.readline().strip()}")
    finally:
        server.terminate()
        server.wait()
