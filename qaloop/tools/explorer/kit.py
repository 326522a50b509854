"""All that an explorer can do. None of it reaches a shell or a file."""

from collections.abc import Awaitable, Callable

from qaloop.core.tools import Tool
from qaloop.tools.explorer.filing import REPORTING
from qaloop.tools.explorer.visit import Visit
from qaloop.tools.keeping import RESET
from qaloop.tools.offering import offered
from qaloop.tools.ui import ui_tools

VisitSource = Callable[[], Awaitable[Visit]]


def explorer_tools(visit: Visit | VisitSource) -> list[Tool]:
    return [*ui_tools(visit), *offered([RESET, *REPORTING], visit)]
