"""Prints docs/commands.md, from the program's own help."""

from collections.abc import Iterator

from cyclopts import App

from qaloop.cli.main import COMMANDS, app

OPENING = """\
# Commands

`qaloop COMMAND --help` says the same; `scripts/commands_page.py` writes this page from it.

| Exit code | Meaning |
| --- | --- |
| 0 | Done; for `run`, also when it filed tickets |
| 1 | A finding, a failed expectation or a refused fix |
| 2 | Wrong usage or config |
| 3 | It could not be carried out: no browser, no app, a target that is missing or covered, a blocked write |

Over several flows, 3 outranks 1. With `--json`, standard output holds JSON alone, with times in ISO 8601 UTC.
"""


def sections(name: str, command: App, summary: str) -> Iterator[str]:
    if command.default_command:
        shown = (each for each in command.assemble_argument_collection() if each.show)
        rows = [f"| `{each.name}` | {each.parameter.help or ''} |\n" for each in shown]
        table = "\n| Argument | Meaning |\n| --- | --- |\n" + "".join(rows) if rows else ""
        yield f"## {name}\n\n{summary}\n{table}"
    for part in (word for word in command if not word.startswith("-")):
        yield from sections(f"{name} {part}", command[part], command[part].help.strip().partition("\n\n")[0])


if __name__ == "__main__":
    parts = (part for name, summary in COMMANDS.items() for part in sections(name, app[name], summary))
    print("\n".join([OPENING, *parts]), end="")
