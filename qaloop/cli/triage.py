"""`qaloop triage`"""

import sys
import webbrowser
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.cli.output import say
from qaloop.core.project import find_state
from qaloop.triage.server import TriageServer


def triage(
    *,
    port: Annotated[int, Parameter(help="A free one unless given.")] = 0,
    show: Annotated[bool, Parameter(name="--open", help="Open the page in the browser.")] = False,
) -> None:
    server = TriageServer(find_state(Path.cwd()), port)
    say(server.url)
    print("The address holds the page's key. Ctrl-C stops serving it.", file=sys.stderr)
    if show:
        webbrowser.open(server.url)
    server.serve()
