"""The tools with which an outside agent starts afresh, and keeps what it did as a flow."""

import re

from pydantic import Field

from qaloop.core.errors import UsageError
from qaloop.core.project import FLOWS_FOLDER
from qaloop.core.record import Record
from qaloop.core.steps import Expectation
from qaloop.core.text import counted, one_line
from qaloop.core.tools import Answer
from qaloop.tools.session import Session
from qaloop.tools.session_tool import SessionTool
from qaloop.tools.view_tools import Nothing

MAX_STEM = 60


class Naming(Record):
    name: str = Field(min_length=1)


async def _reset(session: Session, _: Nothing) -> Answer:
    return await session.start_over()


async def _save(session: Session, given: Naming) -> Answer:
    flow = session.flow(one_line(given.name))
    stem = "-".join(re.findall(r"\w+", flow.name.lower()))[:MAX_STEM] or "flow"
    path = session.stage.project.root / FLOWS_FOLDER / f"{stem}.json"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(flow.to_json())
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Try another name.") from error
    checks = any(isinstance(step, Expectation) for step in flow.steps)
    advice = "" if checks else " It holds no expectation: ui_batch and ui_wait_for add those that hold."
    return Answer(f"Saved {counted(len(flow.steps), 'step')} as {path}\nRun it with `qaloop replay`.{advice}")


RESET = SessionTool("ui_reset", "Make a clean start, forgetting the steps so far.", Nothing, _reset)
SAVE = SessionTool("flow_save", "Save the steps since the clean start as a test.", Naming, _save)
