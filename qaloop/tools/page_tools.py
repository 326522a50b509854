"""The tools that the page itself declares, for a model."""

import json

from qaloop.core import steps
from qaloop.core.record import Record
from qaloop.core.text import one_line
from qaloop.core.tools import Answer
from qaloop.tools.session import Session
from qaloop.tools.session_tool import SessionTool
from qaloop.walkers.contracts.tools import tools_of

MOST_LISTED = 30


class Calling(Record):
    tool: str | None = None
    input: dict[str, object] | None = None


async def _call(session: Session, given: Calling) -> Answer:
    if given.tool:
        return await session.act(
            steps.CallTool.model_validate({"tool": given.tool, "input": given.input or {}})
        )
    tools = await tools_of(session.stage.driver, is_patient=False)
    lines = (
        one_line(f"{each.name}: {each.description} {json.dumps(each.schema, ensure_ascii=False)}", 1000)
        for each in tools[:MOST_LISTED]
        if not each.form or each.form.is_declared
    )
    return Answer("\n".join(lines) or "The page declares no tools.")


PAGE_TOOLS = SessionTool("ui_call", "Call a page's own WebMCP tool. Without one, list them.", Calling, _call)
