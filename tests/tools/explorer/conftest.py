import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.events import ignore
from qaloop.core.personas import load_persona
from qaloop.core.project import find_project
from qaloop.engine.stage import open_stage
from qaloop.sandbox.workspace import open_workspace
from qaloop.tools.explorer.explorer_session import ExplorerSession
from qaloop.tools.explorer.monitor import Monitor
from qaloop.tools.explorer.rule_tools import RULE_TOOLS
from qaloop.tools.explorer.toolset import explorer_tools
from qaloop.tools.session_tool import offered
from tests.support.basket import PAGE, ref_of
from tests.support.tickets import tracker_in


class Explorer:
    def __init__(self, session, first_page, deadline):
        self.session, self.seen = session, first_page
        tools = [*explorer_tools(session), *offered(RULE_TOOLS, session)]
        watched = Monitor(session, session.persona, deadline).watched(tools)
        self.tools = {tool.name: tool for tool in watched}

    async def call(self, tool, /, **arguments):
        answer = await self.tools[tool].call(arguments)
        self.seen += f"\n{answer.text}"
        return answer

    def ref(self, line):
        return ref_of(line, self.seen)

    @property
    def tickets(self):
        return self.session.tracker.tickets.in_states()


@pytest.fixture(scope="session")
async def explorers_stage(shared_site, tmp_path_factory):
    project = find_project(tmp_path_factory.mktemp("explored"), shared_site.url, allow_writes=True)
    with open_workspace(project) as workspace:
        async with open_stage(workspace, ignore) as stage:
            yield stage


@pytest.fixture
def explore(explorers_stage, site, tmp_path):
    """`explorer = await explore()` opens a page, with a tracker of its own."""

    async def explore(page=PAGE, persona="novice", deadline=None):
        site.pages["/"] = page
        who = load_persona(persona, tmp_path)
        session = ExplorerSession(explorers_stage, who.applied_to(DESKTOP))
        session.persona, session.tracker = who, tracker_in(tmp_path)
        return Explorer(session, await session.start_at(None), deadline)

    return explore
