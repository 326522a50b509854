import subprocess
import sys

import psutil

from qaloop.process.owners import OWNER, end_processes, is_alive, new_owner, owned_by
from tests.support.nights.place import wait_for

BREEDER = """
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
print(flush=True)
for _ in range(400):
    if os.fork() == 0:
        os.setsid()
        os.execve("/bin/sleep", ["sleep", "300"], {})
    time.sleep(0.01)
time.sleep(300)
"""


def start(owner, *command):
    return subprocess.Popen(command, env={OWNER: owner}, stdout=subprocess.PIPE, start_new_session=True)


def test_an_owner_is_not_mistaken_for_one_whose_name_begins_alike():
    night = new_owner()
    first, tenth = (start(f"{night}/round-{number}", "sleep", "300") for number in (1, 10))

    end_processes(f"{night}/round-1")

    assert (first.wait(), tenth.poll()) == (-15, None)
    end_processes(night)
    assert tenth.wait() == -15


def test_a_process_that_keeps_forking_unmarked_children_leaves_none():
    owner = new_owner()
    breeder = start(owner, sys.executable, "-S", "-c", BREEDER)
    breeder.stdout.readline()

    end_processes(owner, grace=0.1)

    assert breeder.communicate(timeout=60)[0] == b"", "each child holds this pipe open"


def test_an_unmarked_orphan_is_known_by_its_session():
    owner = new_owner()
    shell = start(owner, "sh", "-c", "(env -i /bin/sleep 300 & echo $!); sleep 300")
    orphan = psutil.Process(int(shell.stdout.readline()))
    wait_for(lambda: orphan.name() == "sleep")
    assert orphan in owned_by(owner)

    end_processes(owner)

    assert not is_alive(orphan) and shell.wait() == -15
