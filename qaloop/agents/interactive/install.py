"""Puts `/qa-loop` into a project. What is there already is added to, and never replaced."""

import json
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qaloop.core.documents import read_text
from qaloop.core.errors import UsageError
from qaloop.core.prompts import render_prompt
from qaloop.process.programs import python_module

SERVER = "qaloop"
START = f"mcp__{SERVER}__night_start"

Settings = dict[str, Any]


def install(root: Path) -> list[str]:
    """Writes or adds to each file, and returns a line about it for the user."""
    return [
        _write(root, ".claude/commands/qa-loop.md", "qa_loop_command", "the /qa-loop command"),
        _write(root, ".claude/agents/qaloop-round.md", "qa_loop_agent", "the subagent that takes a round"),
        _add_to(root, ".mcp.json", _add_server, "qaloop's MCP server"),
        _add_to(
            root, ".claude/settings.local.json", _add_hooks, "its hooks, and permission to use that server"
        ),
    ]


def _write(root: Path, name: str, prompt: str, what: str) -> str:
    file = root / name
    if file.exists() or file.is_symlink():
        return f"Kept {name} as it is."
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(render_prompt(prompt) + "\n", encoding="utf-8")
    return f"Wrote {name}: {what}."


def _add_to(root: Path, name: str, add: Callable[[Settings], None], what: str) -> str:
    file = root / name
    try:
        text = (read_text(file).strip() if file.exists() else "") or "{}"
        settings = json.loads(text)
        add(settings)
    except (UsageError, ValueError, AttributeError, TypeError):
        return f"{name} is not as Claude Code writes it, so it was left alone. /qa-loop lacks {what}."
    if settings == json.loads(text):
        return f"Kept {name} as it is."
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(settings, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    return f"Added to {name}: {what}."


def _program() -> list[str]:
    return ["qaloop"] if shutil.which("qaloop") else python_module("qaloop")


def _add_server(settings: Settings) -> None:
    command, *arguments = *_program(), "mcp", "--rounds"
    server = {"command": command, "args": arguments, "alwaysLoad": True}  # Or its tools must be searched for.
    settings.setdefault("mcpServers", {}).setdefault(SERVER, server)


def _add_hooks(settings: Settings) -> None:
    hooks = [{"type": "command", "command": shlex.join([*_program(), "hook"])}]
    for event, entry in (("Stop", {"hooks": hooks}), ("PostToolUse", {"matcher": START, "hooks": hooks})):
        entries = settings.setdefault("hooks", {}).setdefault(event, [])
        if "qaloop hook" not in json.dumps(entries):
            entries.append(entry)
    allowed = settings.setdefault("permissions", {}).setdefault("allow", [])
    if f"mcp__{SERVER}" not in allowed:
        allowed.append(f"mcp__{SERVER}")
