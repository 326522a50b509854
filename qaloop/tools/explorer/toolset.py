"""All that an explorer can do. None of it reaches a shell or a file."""

from collections.abc import Awaitable, Callable

from qaloop.core.tools import Tool
from qaloop.tools.action_tools import ui_tools
from qaloop.tools.explorer.explorer_session import ExplorerSession
from qaloop.tools.explorer.ticket_tools import REPORTING
from qaloop.tools.flow_tools import RESET
from qaloop.tools.session_tool import offered

SessionSource = Callable[[], Awaitable[ExplorerSession]]


def explorer_tools(session: ExplorerSession | SessionSource) -> list[Tool]:
    return [*ui_tools(session), *offered([RESET, *REPORTING], session)]
