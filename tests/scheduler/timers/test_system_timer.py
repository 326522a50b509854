"""`schedule install`, in a HOME of its own and with a PATH that holds only made-up programs."""

import plistlib
import shutil
import subprocess

import pytest

from tests.support.command_line import qaloop
from tests.support.projects import STATIC, write_files

RECORDING = '#!/bin/sh\necho "${0##*/} $*" >> "$HOME/calls"\n! [ -e "$HOME/refuses-$2" ]\n'
CRONTAB = f"""#!/bin/sh
if [ -e "$HOME/refuses-$1" ]; then echo "not allowed" >&2; exit 1
elif [ "$1" = - ]; then {shutil.which("cat")} > "$HOME/crontab"
elif [ -e "$HOME/crontab" ]; then {shutil.which("cat")} "$HOME/crontab"
else echo "no crontab for you" >&2; exit 1; fi
"""
PROGRAMS = {"systemctl": RECORDING, "launchctl": RECORDING, "crontab": CRONTAB}


class Account:
    def __init__(self, folder):
        self.home = folder / "100% & $mine"
        write_files(self.home, {f"bin/{name}": script for name, script in PROGRAMS.items()})
        write_files(self.home, {"shop/qaloop.toml": STATIC, "blog/qaloop.toml": STATIC})
        for name in PROGRAMS:
            (self.home / "bin" / name).chmod(0o755)
        self.path = f"{self.home}/bin"
        self.units = self.home / ".config/systemd/user"
        self.saved = self.home / ".config/qaloop/schedule.json"

    def schedule(self, *arguments, within="shop", **env):
        return qaloop(self.home / within, "schedule", *arguments, HOME=str(self.home), PATH=self.path, **env)


@pytest.fixture
def account(tmp_path):
    return Account(tmp_path)


def test_systemd_gets_sound_units_which_go_with_the_last_project(account):
    assert account.schedule("install", "--from", "10:42pm", "--days", "mon-fri").exit_code == 0
    assert account.schedule("install", within="blog").exit_code == 0

    service, timer = account.units / "qaloop.service", account.units / "qaloop.timer"
    assert f'Environment="PATH={account.path.replace("%", "%%")}"' in service.read_text()
    assert '100%% & $$mine/.config/qaloop/schedule.json"\n' in service.read_text()
    assert "\nOOMPolicy=continue\n" in service.read_text()
    assert "OnCalendar=*-*-* 22:42:00\nOnCalendar=*-*-* 23:00:00\n" in timer.read_text()
    assert "systemctl --user enable qaloop.timer" in (account.home / "calls").read_text()
    if checker := shutil.which("systemd-analyze"):
        verdict = subprocess.run([checker, "verify", service, timer], capture_output=True, text=True, env={})
        assert (verdict.returncode, "qaloop" in verdict.stderr) == (0, False), verdict.stderr

    assert "shop: 22:42 to 07:00, Mon, Tue, Wed, Thu, Fri." in account.schedule("remove", within="blog").out
    assert timer.exists()
    account.schedule("remove")
    assert not list(account.units.iterdir()) and not account.saved.exists()
    assert "disable --now qaloop.timer" in (account.home / "calls").read_text()


def test_launchd_gets_an_agent_and_no_key_is_written_down(account):
    arguments = ("install", "--timer", "launchd", "--backend", "anthropic")
    ran = account.schedule(*arguments, ANTHROPIC_API_KEY="sk-made-up")

    file = account.home / "Library/LaunchAgents/qaloop.schedule.plist"
    agent = plistlib.loads(file.read_bytes())
    assert agent["ProgramArguments"][-3:] == ["schedule", "tick", str(account.saved)]
    assert agent["EnvironmentVariables"] == {"PATH": account.path}
    assert agent["ProcessType"] == "Interactive"
    assert agent["StartCalendarInterval"] == [{"Hour": 23, "Minute": 0}]
    assert "sk-made-up" not in file.read_text() + account.saved.read_text()
    assert f"Put ANTHROPIC_API_KEY=... in {account.saved.with_suffix('.env')}" in ran.out
    account.schedule("remove")
    assert not file.exists()


def test_cron_keeps_the_users_own_lines_and_its_entry_runs(account):
    crontab, own = account.home / "crontab", b"MAILTO=me\n# caf\xe9\n\n5 4 * * * backup\n"
    crontab.write_bytes(own)
    (account.home / "refuses-show-environment").touch()
    account.schedule("install")
    account.schedule("install")

    [entry] = crontab.read_bytes().removeprefix(own).decode().splitlines()
    assert entry.startswith("*/5 * * * * ") and "%" not in entry.replace("\\%", "")
    account.saved.write_text("{")
    command = entry.split(" ", 5)[5].replace("\\%", "%")
    subprocess.run(command, shell=True, env={"HOME": str(account.home), "PATH": "/usr/bin:/bin"})
    assert str(account.saved) in (account.home / ".local/state/qaloop/schedule.log").read_text()

    account.schedule("remove", "--all")
    assert crontab.read_bytes() == own


def test_an_install_that_the_system_refuses_leaves_nothing(account):
    write_files(account.home, {"refuses-enable": "", "refuses--l": "", "crontab": "5 4 * * * backup\n"})

    assert account.schedule("install").exit_code == 3
    unread = account.schedule("install", "--timer", "cron")

    assert unread.exit_code == 3 and "left as it is: not allowed" in unread.err
    assert (account.home / "crontab").read_text() == "5 4 * * * backup\n"
    assert not list(account.units.iterdir()) and not account.saved.exists()
