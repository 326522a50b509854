"""A folder for nights to run in, with its own temporary folder and clock. What they leave behind is found
without qaloop's own marks."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.command_line import PROGRAM, environment, qaloop

PATIENCE_SECONDS = 240


def wait_for(condition, seconds=PATIENCE_SECONDS):
    """Returns what the condition gave."""
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, f"Waited {seconds} s in vain."
        time.sleep(0.1)
    return found


def heed_hangups():
    """Under `nohup`, the tests would pass on that SIGHUP is ignored."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


class Place:
    def __init__(self, folder, logs=None, **env):
        self.folder = Path(folder).resolve()
        self.temp = self.folder / "t"
        self.temp.mkdir(parents=True)
        self.env = {"TMPDIR": str(self.temp), **env}
        self.shift = 0.0
        self._logs = logs or self.folder
        self._started = []

    def shift_clock(self, seconds):
        """For the programs started after the first call."""
        self.shift += seconds
        draft, file = self._logs / "shift.new", self._logs / "shift"
        draft.write_text(str(self.shift))
        draft.replace(file)
        self.env |= {"CLOCK_SHIFT": str(file), "PYTHONPATH": str(Path(__file__).with_name("shifted_clock"))}

    def start(self, project, *arguments):
        """Its output, of both kinds, goes to the file `process.log`."""
        log = self._logs / f"output-{len(self._started)}.log"
        with log.open("wb") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            command, env = [PROGRAM, *map(str, arguments)], environment(**self.env)
            process = subprocess.Popen(
                command, cwd=project, env=env, start_new_session=True, preexec_fn=heed_hangups, **streams
            )
        process.log = log
        self._started.append(process)
        return process

    def run(self, project, *arguments):
        return qaloop(project, *arguments, **self.env)

    def processes(self):
        """Those that name this folder, work in it or have a file open there."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.pid != os.getpid() and process.status() != psutil.STATUS_ZOMBIE:
                    files = (file.path for file in process.open_files())
                    traces = (*process.cmdline(), process.cwd(), *process.environ().values(), *files)
                    if any(f"{self.folder}/" in trace for trace in traces):
                        found.append(process)
        return found

    def left_behind(self):
        commands = []
        for process in self.processes():
            with suppress(psutil.Error):
                commands.append(" ".join(process.cmdline())[:200])
        return [*commands, *map(str, self.temp.iterdir())]

    def kill_all(self, sparing=()):
        """At one stroke, so that none can tidy up after another."""
        for number in (signal.SIGSTOP, signal.SIGSTOP, signal.SIGKILL):
            for process in set(self.processes()) - set(sparing):
                with suppress(psutil.Error):
                    process.send_signal(number)

    def close(self):
        self.kill_all()
        for process in self._started:
            process.kill()
            process.wait()
