"""`qaloop adopt`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.cli.options import AsJson
from qaloop.cli.output import say, say_json, say_table, tell_notices
from qaloop.core.errors import UsageError
from qaloop.core.project import find_state
from qaloop.core.text import one_line
from qaloop.rules.kept import KeptRules
from qaloop.rules.rule import Rule
from qaloop.tracker.tracker import Tracker

WHICH = "A rule's name or file, or the number of its ticket. With none, the rules are listed."


def adopt(
    *which: Annotated[str, Parameter(name="RULE", help=WHICH)],
    every: Annotated[bool, Parameter(name="--all", help="Every rule that is not retired.")] = False,
    as_json: AsJson = False,
) -> None:
    if which and every:
        raise UsageError("Name rules, or pass --all, but not both.")
    project = find_state(Path.cwd())
    kept = KeptRules(project, Tracker(project), tell_notices)
    if not (which or every):
        _list(kept, as_json)
        return
    rules = kept.active() if every else list(dict.fromkeys(map(kept.meant_by, which)))
    adopted = list(zip(rules, kept.adopt(rules), strict=True))
    if as_json:
        say_json([{"rule": rule.name, "file": str(path)} for rule, path in adopted])
    else:
        lines = [f"{path.relative_to(project.root)}: {one_line(rule.name)}" for rule, path in adopted]
        say("\n".join(lines) or "No rule waits to be adopted.")


def _list(kept: KeptRules, as_json: bool) -> None:
    def public(rule: Rule) -> dict[str, object]:
        ticket, state = kept.ticket_of(rule), "retired" if kept.is_retired(rule) else "kept"
        return {"state": state, "ticket": ticket and ticket.id, "file": str(rule.path), "rule": rule.name}

    rules = list(map(public, kept.all()))
    if as_json:
        say_json(rules)
    elif rules:
        rows = [
            (each["state"], each["ticket"] or "", Path(str(each["file"])).name, each["rule"])
            for each in rules
        ]
        say_table(("State", "Ticket", "File", "Rule"), rows)
        say(f"They lie in {kept.folder}.")
    else:
        say("No model has written a rule here.")
