import ast
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest

import qaloop
from qaloop.process import command_runner_main
from qaloop.process.owners import is_alive, wait_for_exit
from qaloop.process.programs import BackgroundProcess, run_program, run_shell, start_piped


def test_bytes_that_are_not_utf8_survive_a_round_trip():
    text = os.fsdecode(b"caf\xe9\r\n")
    assert run_program(["cat"], stdin=text).stdout == text


def test_a_program_that_takes_too_long_is_a_timeout():
    with pytest.raises(TimeoutError):
        run_program(["sleep", "300"], seconds=0.05)


async def test_a_shell_command_leaves_nothing_running(tmp_path):
    result = await run_shell("sleep 300 & echo $!; exit 3", tmp_path, None, 60)
    assert result.exit_code == 3
    left = [each for each in psutil.process_iter() if each.pid == int(result.output)]
    wait_for_exit(left, 60)
    assert not any(map(is_alive, left))


async def test_an_exit_is_seen_though_a_child_still_holds_the_pipes():
    process = await start_piped(["sh", "-c", "exec 3<&0; cat <&3 & exit 4"])
    assert await process.wait() == 4
    process.send(signal.SIGTERM)
    await process.close()


def test_a_frozen_background_process_is_woken_to_stop():
    process = BackgroundProcess(["sleep", "300"])
    process.send(signal.SIGSTOP)
    process.stop(signal.SIGTERM)
    assert process.exit_code == -signal.SIGTERM


@pytest.mark.parametrize("has_pidfd", [True, False])
def test_waiting_for_an_exit_leaves_the_exit_code_to_the_parent(monkeypatch, has_pidfd):
    if not has_pidfd:
        monkeypatch.delattr(os, "pidfd_open", raising=False)
    process = BackgroundProcess(["sh", "-c", "sleep 0.1; exit 5"])
    wait_for_exit([psutil.Process(process.pid)], 60)
    assert process.exit_code == 5


def test_no_other_package_signals_a_process():
    """Ruff bans the modules and functions. It cannot ban psutil's methods."""
    top = Path(qaloop.__file__).parent
    calls = [
        f"{file}:{node.lineno}"
        for file in top.rglob("*.py")
        if file.parent != top / "process"
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Attribute) and node.attr in ("kill", "terminate", "send_signal")
    ]
    assert calls == []


def test_the_program_inside_the_containment_imports_only_the_standard_library():
    nodes = list(ast.walk(ast.parse(Path(command_runner_main.__file__).read_text())))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    assert {name.partition(".")[0] for name in modules} <= sys.stdlib_module_names
