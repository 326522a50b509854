"""`qaloop hook`: Claude Code runs it when `/qa-loop` starts a night, and whenever its agent would stop."""

import os
import sys
from pathlib import Path

from pydantic import BaseModel, ValidationError

from qaloop.cli.output import say_json
from qaloop.core.project import STATE_NAME
from qaloop.core.prompts import render_prompt
from qaloop.tracker.night_lock import NightLock


class _HookInput(BaseModel):
    session_id: str
    hook_event_name: str


def hook() -> int:
    """Keeps the session that started the running night from stopping. Other sessions may stop."""
    try:
        given = _HookInput.model_validate_json(sys.stdin.buffer.read())
    except ValidationError:
        print("qaloop: `qaloop hook` reads a Claude Code hook's JSON from standard input.", file=sys.stderr)
        return 1  # To Claude Code, 2 would mean "do not stop".
    here = Path(os.environ.get("CLAUDE_PROJECT_DIR", ".")).resolve()
    state = next((each / STATE_NAME for each in (here, *here.parents) if (each / STATE_NAME).is_dir()), None)
    if not (state and (night := NightLock(state).running_night())):
        return 0
    holder, mark = state / "qa-loop.session", f"{night} {given.session_id}"
    if given.hook_event_name == "PostToolUse":
        holder.write_text(mark)
    elif holder.exists() and holder.read_text() == mark:
        say_json({"decision": "block", "reason": render_prompt("qa_loop_stop")})
    return 0
