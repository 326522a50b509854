"""`qaloop ticket`"""

import re
import sys
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, cast

from cyclopts import Parameter

from qaloop.cli.options import AsJson
from qaloop.cli.output import say, say_json
from qaloop.cli.ticket_view import ticket_text
from qaloop.core.errors import UsageError
from qaloop.core.findings import Category, Severity
from qaloop.core.flow import load_flow
from qaloop.core.project import Project, find_state
from qaloop.core.text import one_line
from qaloop.gate.merging import Merging, update_branches
from qaloop.tracker.tracker import Tracker
from qaloop.tracker.triage import Triage, TriageResult

ACTIONS = {
    "show": "",
    "accept": "",
    "dismiss": "[REASON]",
    "close": "[REASON]",
    "duplicate": "ORIGINAL",
    "reopen": "[REASON]",
    "reject": "[REASON]",
    "comment": "TEXT",
    "severity": "LEVEL",
    "category": "CATEGORY",
    "label": "LABEL...",
    "unlabel": "LABEL...",
    "undo": "",
    "new": "TITLE",
}
"""Each with what follows it."""
USAGE = (
    f"ID... shows tickets. ID... ACTION changes them: "
    f"{', '.join(f'{name} {rest}'.strip() for name, rest in list(ACTIONS.items())[1:-1])}. "
    "With no ID, undo takes back the last action, and new TITLE files a ticket."
)


def ticket(
    *words: Annotated[str, Parameter(name="ID... [ACTION]", help=USAGE)],
    reason: Annotated[str | None, Parameter(help="The same as a REASON after the action.")] = None,
    url: Annotated[str | None, Parameter(help="For new: the page, such as /settings.")] = None,
    flow: Annotated[Path | None, Parameter(help="For new: a flow that fails until it is fixed.")] = None,
    expected: Annotated[str | None, Parameter(help="For new: what should happen.")] = None,
    actual: Annotated[str | None, Parameter(help="For new: what happens.")] = None,
    severity: Annotated[Severity | None, Parameter(help="For new; major unless given.")] = None,
    category: Annotated[Category | None, Parameter(help="For new; behaviour unless given.")] = None,
    label: Annotated[tuple[str, ...], Parameter(help="For new; bug unless given.")] = (),
    as_json: AsJson = False,
) -> None:
    numbers, action, rest = _parse(words, reason)
    given = {"url": url, "flow": flow, "expected": expected, "actual": actual}
    given |= {"severity": severity, "category": category}
    details: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if action != "new" and (details or label):
        raise UsageError(f"--{next(iter(details), 'label')} goes only with `qaloop ticket new`. {USAGE}")
    tracker = Tracker(project := find_state(Path.cwd()))
    merging = update_branches(project, tracker)
    if action == "show":
        _show(project, tracker, merging, numbers, as_json)
    elif action == "new":
        details |= {"flow": load_flow(flow)} if flow else {}
        _show_result(tracker.triage.file(" ".join(rest), labels=label, **details), as_json)
    else:
        done = _act(tracker.triage, numbers, action, rest)
        news = update_branches(project, tracker).news
        _show_result(done, as_json)
        for sentence in news:
            print(sentence, file=sys.stderr if as_json else sys.stdout)


def _parse(words: tuple[str, ...], reason: str | None) -> tuple[list[int], str, list[str]]:
    numbers = _leading_numbers(words)
    action, *rest = words[len(numbers) :] or ("show",)
    if action not in ACTIONS:
        raise UsageError(f'"{one_line(action, 40)}" is neither a ticket\'s number nor an action. {USAGE}')
    if not numbers and action != "new":  # `ticket accept 3` reads as well as `ticket 3 accept`.
        numbers = _leading_numbers(rest[:-1] if action == "duplicate" else rest)
        rest = rest[len(numbers) :]
    takes = ACTIONS[action]
    if reason is not None:
        if takes != "[REASON]" or rest:
            raise UsageError("--reason goes with dismiss, close, reopen or reject, and in place of REASON.")
        rest = [reason]
    has_wrong_ids = bool(numbers) if action == "new" else not numbers and action != "undo"
    has_wrong_rest = not takes.startswith("[") and bool(rest) != bool(takes)
    if (
        has_wrong_ids
        or has_wrong_rest
        or (action == "duplicate" and len(rest) * len(_leading_numbers(rest)) != 1)
    ):
        form = f"{'' if action == 'new' else 'ID... '}{action} {takes}".strip()
        raise UsageError(f"Write it as `qaloop ticket {form}`. `qaloop tickets` lists the tickets.")
    return numbers, action, rest


def _leading_numbers(words: tuple[str, ...] | list[str]) -> list[int]:
    return [int(word.lstrip("#")) for word in takewhile(re.compile(r"#?[0-9]{1,30}").fullmatch, words)]


def _act(triage: Triage, numbers: list[int], action: str, rest: list[str]) -> TriageResult:
    text = " ".join(rest)
    match action:
        case "accept":
            return triage.accept(numbers)
        case "duplicate":
            return triage.mark_duplicate(numbers, *_leading_numbers(rest))
        case "severity":
            return triage.set_severity(numbers, cast(Severity, text))
        case "category":
            return triage.set_category(numbers, cast(Category, text))
        case "label":
            return triage.label(numbers, add=rest)
        case "unlabel":
            return triage.label(numbers, remove=rest)
        case "undo":
            return triage.undo(numbers)
    with_text = {
        "dismiss": triage.dismiss,
        "close": triage.close,
        "reopen": triage.reopen,
        "reject": triage.reject_fix,
    }
    return with_text[action](numbers, text) if action in with_text else triage.comment(numbers, text)


def _show(project: Project, tracker: Tracker, merging: Merging, numbers: list[int], as_json: bool) -> None:
    shown = [tracker.tickets.get(number) for number in numbers]
    if as_json:
        whole = [each.public() | each.model_dump(mode="json", include={"history"}) for each in shown]
        say_json(whole if len(whole) > 1 else whole[0])
    else:
        texts = (
            ticket_text(
                each, project.config.app, tracker.attempts.of_ticket(each.id), merging.offer_for(each)
            )
            for each in shown
        )
        say("\n\n\n".join(texts))


def _show_result(done: TriageResult, as_json: bool) -> None:
    if as_json:
        say_json([each.public() for each in done.tickets])
        return
    for each in done.tickets:
        say(f"#{each.id} {one_line(each.title, 60)} ({each.state}): {one_line(each.history[-1].text, 100)}")
    if not done.tickets:
        say("Nothing had to change.")
