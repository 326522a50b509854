import json

from qaloop.agents.interactive.install import install
from tests.support.projects import write_files

THEIRS = {"permissions": {"allow": ["Bash(ls)"]}, "hooks": {"Stop": [{"hooks": [{"command": "beep"}]}]}}


def files_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_what_is_there_is_added_to_and_a_second_install_changes_nothing(tmp_path):
    theirs = {
        ".claude/commands/qa-loop.md": "Mine.",
        ".claude/settings.local.json": "\ufeff" + json.dumps(THEIRS),
        ".mcp.json": '{"mcpServers": {"other": {"command": "other"}}}',
    }
    write_files(tmp_path, theirs)

    install(tmp_path)
    once = files_in(tmp_path)

    assert all(line.startswith("Kept") for line in install(tmp_path)) and files_in(tmp_path) == once
    settings = json.loads((tmp_path / ".claude/settings.local.json").read_text())
    assert settings["permissions"]["allow"] == ["Bash(ls)", "mcp__qaloop"]
    assert settings["hooks"]["Stop"][:-1] == THEIRS["hooks"]["Stop"]
    assert list(json.loads((tmp_path / ".mcp.json").read_text())["mcpServers"]) == ["other", "qaloop"]
    assert (tmp_path / ".claude/commands/qa-loop.md").read_text() == "Mine."


def test_a_file_that_cannot_be_read_is_left_alone_and_named(tmp_path):
    write_files(tmp_path, {".mcp.json": "{ // mine", ".claude/settings.local.json": '{"hooks": []}'})

    lines = install(tmp_path)

    assert sum("was left alone" in line for line in lines) == 2
    assert (tmp_path / ".mcp.json").read_text() == "{ // mine"
