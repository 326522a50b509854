"""The plugin that chooses the quick tier and limits each test's time, on a small suite of its own."""

import subprocess
import sys

from tests.support.command_line import environment
from tests.support.installs import CHECKOUT

TIERS = """
import subprocess, sys
import pytest
from tests.support.staging import staged

@pytest.fixture
def stage():
    return staged

def test_plain(): pass
def test_through_a_fixture(stage): pass
def test_through_a_helper(): staged

@pytest.mark.slow
def test_marked(): pass

def test_hidden():
    subprocess.run([sys.executable, "-m", "qaloop", "--version"])
"""
HANG = """
import asyncio, time
import pytest

@pytest.mark.timeout(0.5)
def test_hangs_after_a_callback_took_the_first_alarm():
    async def hang():
        asyncio.get_running_loop().call_soon(time.sleep, 3000)
        await asyncio.sleep(3000)
    asyncio.run(hang())

def test_next(): pass
"""


def outcomes(folder, suite, *arguments):
    (folder / "tests").mkdir()
    (folder / "tests/test_suite.py").write_text(suite)
    plugins = (
        "--disable-plugin-autoload",
        "-p",
        "xdist.plugin",
        "-p",
        "timeout",
        "-p",
        "tests.support.tiers",
    )
    command = [sys.executable, "-m", "pytest", "--import-mode=importlib", "-rA", *plugins, *arguments]
    env = environment(PYTHONPATH=str(CHECKOUT), COLUMNS="300")
    out = subprocess.run(command, cwd=folder, env=env, text=True, capture_output=True).stdout
    return [line.replace("tests/test_suite.py::", "") for line in out.splitlines() if ".py::" in line]


def test_the_quick_tier_leaves_out_what_starts_a_slow_part_and_fails_what_hides_that(tmp_path):
    assert outcomes(tmp_path, TIERS, "--quick") == [
        "PASSED test_plain",
        "FAILED test_hidden - Failed: It is in the quick tier, but started `-m qaloop`. Mark it `slow`.",
    ]


def test_a_test_that_hangs_in_an_event_loop_is_ended_and_the_next_one_runs(tmp_path):
    passed, failed = outcomes(tmp_path, HANG)
    assert passed == "PASSED test_next"
    assert failed.startswith("FAILED test_hangs") and "Timeout" in failed
