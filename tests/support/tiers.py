"""The quick tier, and the order and time limit of each test. This is a pytest plugin.

A test is slow if it starts a browser, a sandbox or the `qaloop` program. Its code and its fixtures' code tell
that beforehand, so nobody keeps a list. A quick test that starts one all the same fails, and so gets a mark.
"""

import inspect
import os
import re
import signal
import sys
from functools import cache

import pytest
from playwright.async_api import async_playwright

from qaloop.process.command_runner import CommandRunner
from tests.support.command_line import PROGRAM, start_qaloop

STARTERS = {async_playwright, CommandRunner, PROGRAM, start_qaloop}
"""A test is slow if its code names one of these, or names a function or class that does, and so on."""
SLOW_COMMAND = re.compile(r"playwright/driver/node|command_runner_main\.py|(bin/|-m )qaloop( |$)")
LONG_LIMIT_SECONDS = 1800
ALARM_AGAIN_SECONDS = 5
_slow_commands = []


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Leave out the slow tests.")


def pytest_configure():
    sys.addaudithook(_note_slow_command)


def pytest_xdist_auto_num_workers(config):
    """Many tests wait for a deadline or a process, so more workers keep the cores busy."""
    return os.cpu_count() + (1 if config.getoption("quick") else 4)


def pytest_itemcollected(item):
    if is_long := item.get_closest_marker("long"):
        item.add_marker(pytest.mark.timeout(LONG_LIMIT_SECONDS))
    fixtures = [each for found in item._fixtureinfo.name2fixturedefs.values() for each in found]
    if is_long or any(map(_reaches_a_starter, (item.function, *(each.func for each in fixtures)))):
        item.add_marker("slow")
    if any(each.scope == "module" for each in fixtures) and not item.get_closest_marker("xdist_group"):
        item.add_marker(pytest.mark.xdist_group(item.module.__name__))  # Or every worker would set it up.


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    # The shortest come last, and fill the last minutes of every worker.
    items.sort(
        key=lambda item: [not item.get_closest_marker(name) for name in ("long", "xdist_group", "slow")]
    )


def pytest_runtest_logstart():
    _slow_commands.clear()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    yield
    if _slow_commands and not item.get_closest_marker("slow"):
        pytest.fail(f"It is in the quick tier, but started `{_slow_commands[0]}`. Mark it `slow`.", False)


@pytest.hookimpl(wrapper=True)
def pytest_timeout_set_timer(settings):
    """asyncio swallows the alarm's exception if a callback or another task is running, so it rings again."""
    is_set = yield
    if signal.getitimer(signal.ITIMER_REAL)[0]:
        signal.setitimer(signal.ITIMER_REAL, settings.timeout, ALARM_AGAIN_SECONDS)
    return is_set


def _note_slow_command(event, details):
    if event == "subprocess.Popen" and (found := SLOW_COMMAND.search(" ".join(map(str, details[1])))):
        _slow_commands.append(found[0].strip())


@cache
def _reaches_a_starter(function):
    seen, waiting = set(), {getattr(function, "__func__", function)}
    while waiting and waiting.isdisjoint(STARTERS):
        seen |= waiting
        waiting = set().union(*map(_named_by, waiting)) - seen
    return bool(waiting)


@cache
def _named_by(code):
    """The globals that one of this project's functions names, or the members of one of its classes."""
    if not code.__module__.startswith(("tests.", "qaloop.")):
        return set()
    if inspect.isclass(code):
        values = [*vars(code).values(), *code.__bases__]
    else:
        function = inspect.unwrap(code)
        values = map(function.__globals__.get, _names_in(function.__code__))
    return {each for each in values if inspect.isfunction(each) or inspect.isclass(each) or each is PROGRAM}


def _names_in(code):
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names_in(inner)
