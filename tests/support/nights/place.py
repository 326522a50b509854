"""A folder for nights to run in, with its own temporary folder and clock. What they leave behind is found
without qaloop's own marks."""

import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.command_line import PROGRAM, environment, qaloop

PATIENCE_SECONDS = 240


def wait_for(condition, seconds=PATIENCE_SECONDS):
    """Returns what the condition gave. One that is costly is asked less often, to leave the night its CPU."""
    end, spent = time.monotonic() + seconds, time.thread_time()
    while not (found := condition()):
        assert time.monotonic() < end, f"Waited {seconds} s in vain."
        time.sleep(min(max(0.1, 20 * (time.thread_time() - spent)), 1))
        spent = time.thread_time()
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
        self._older = set(psutil.process_iter())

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

    def newer_processes(self):
        """Whoever started them."""
        return [process for process in psutil.process_iter() if process not in self._older]

    def processes(self):
        """Those that name this folder, work in it or have a file open there."""
        found = []
        for process in self.newer_processes():
            with suppress(psutil.Error, OSError):
                is_ours = any(f"{self.folder}/" in trace for trace in _traces(process))
                if is_ours and process.status() != psutil.STATUS_ZOMBIE:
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


def command_of(process):
    with suppress(psutil.Error):
        return process.cmdline()
    return []


def _traces(process):
    """The cheapest to read come first."""
    yield from process.cmdline()
    yield process.cwd()
    yield from process.environ().values()
    yield from (file.path for file in process.open_files())
