"""The `qaloop` program. A command's module is imported only when it is called."""

import os
import sys
from io import TextIOWrapper

from cyclopts import App, CycloptsError, Parameter

from qaloop.core.errors import QaloopError
from qaloop.core.garbage import collect_seldom
from qaloop.core.text import printable

COMMANDS = {
    "demo": "A short night on a bundled app with planted bugs, then the report.",
    "init": "Write qaloop.toml, a gate script and a requirements folder for this project.",
    "doctor": "Prove that each part works, by using it.",
    "run": "Run a night.",
    "status": "Show the current or last night.",
    "stop": "End the running night.",
    "schedule": "Run every night.",
    "check": "Run the walkers on pages as they load.",
    "replay": "Run flows, or the flows of tickets.",
    "record": "Open a browser, and write what you do as a flow or a login.",
    "rules": "Try rules in many states and with many values.",
    "adopt": "Take rules that models wrote into qa/rules, or list them.",
    "diff": "Compare what two commits do: new bugs, changes and fixes.",
    "tickets": "List and search tickets.",
    "ticket": "Show, triage or file tickets.",
    "fix": "Run one fix round now.",
    "review": "Have one persona review how easy the app is to use.",
    "contracts": "Test a page's WebMCP tools and forms against their schemas.",
    "report": "Write the morning page and print its path.",
    "triage": "Serve the triage page.",
    "export": "Hand tickets to GitHub, Playwright or Markdown.",
    "policy": "Ask what the command policy would answer.",
    "mcp": "Offer the app to any MCP client, on stdio.",
    "hook": "For Claude Code: the hook that keeps /qa-loop going.",
}
INTERRUPTED = 130

app = App(
    name="qaloop",
    help="Tests your app overnight: proved bugs and gated fixes by morning.",
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_int_as_exit_code_else_zero",
)
for place, (name, summary) in enumerate(COMMANDS.items()):
    app.command(f"qaloop.cli.{name}:{name}", name=name, help=summary, sort_key=place)


def main() -> None:
    collect_seldom()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that lacks a letter still gets the rest.
    try:
        exit_code = app(exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        exit_code = _complain(f"{error} See `qaloop --help`.", 2)
    except QaloopError as error:
        exit_code = _complain(str(error), error.exit_code)
    except KeyboardInterrupt:
        exit_code = INTERRUPTED
    except BrokenPipeError:  # `qaloop tickets | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        exit_code = 0
    except OSError as error:
        exit_code = _complain(str(error), 3)
    sys.exit(exit_code)


def _complain(message: str, exit_code: int) -> int:
    print(f"qaloop: {printable(message)}", file=sys.stderr)
    return exit_code
