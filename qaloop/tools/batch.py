"""Several steps in one call, with one answer."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field, ValidationError

from qaloop.core.documents import explain
from qaloop.core.errors import ActionError, UsageError, WriteBlocked
from qaloop.core.expressions.evaluation import ExpressionError
from qaloop.core.expressions.placeholders import escaped
from qaloop.core.flow import Flow, check_expressions
from qaloop.core.record import Record
from qaloop.core.steps import AnyStep, require_screen_only
from qaloop.core.steps.writing import version_for
from qaloop.core.text import counted
from qaloop.core.tools import Answer
from qaloop.tools.session import Session
from qaloop.tools.session_tool import SessionTool

MAX_STEPS = 50
STAND_IN = {"text": "a ref"}
"""Takes each ref's place while the steps are checked: a ref is looked up only when its step's turn comes."""

# The steps' own schema would cost more than all other tools together.
DESCRIPTION = (
    'Run steps in order, up to the first that fails. A step is like {"do":"type","target":T,"text":"x"} or '
    '{"expect":"text","target":T,"equals":"x"}; T is {"ref"} or of role, name, text, within, nth. '
    "do: goto(url) click hover type set(value) select(option) press(key) drag(to) upload(file,content) "
    "menu(path) reload back close_window as(user) open_mail(to,subject). "
    "expect: visible hidden text value url count state(state) download. "
    'Dialogs are accepted, unless a step has "dialog":"dismiss". '
    '{"read":"rows","target":T} keeps each match\'s text, name, value, checked, cells for CEL: '
    '{"expect":"holds","that":"size(rows)==2"}, or "${rows[0].text}" in a value.'
)


class Batch(Record):
    steps: list[dict[str, Any]] = Field(max_length=MAX_STEPS)


async def _run(session: Session, given: Batch) -> Answer:
    written = [_with_ref_as_target(step) for step in given.steps]
    version = version_for(written, session.variables.values)
    with_stand_ins = [_replaced(step, dict.fromkeys(refs_in(step), STAND_IN)) for step in written]
    for step in (parsed := _parsed(with_stand_ins, version)):
        require_screen_only(step)
    try:
        check_expressions(parsed if version > 1 else (), session.variables.values)
    except ValueError as error:
        raise UsageError(f"Nothing was done: {error}") from error
    for number, fields in enumerate(written, 1):
        if problem := await _problem_with(session, fields, version):
            return Answer(f"Stopped at step {number}. {problem}\n{await session.changes()}", is_error=True)
    told = [f"Did {counted(len(written), 'step')}.", await session.changes()]
    has_pressed = any(step.get("do") == "press" for step in written)
    return Answer("\n".join([*told, session.focus()] if has_pressed else told))


async def _problem_with(session: Session, fields: dict[str, Any], version: int) -> str | None:
    try:
        targets = {ref: (await session.target_of(ref)).model_dump() for ref in refs_in(fields)}
        # A target's words are the app's, and never an expression.
        [step] = _parsed([_replaced(fields, escaped(targets) if version > 1 else targets)], version)
        if observed := await session.run(step, require_screen_only):
            return f"{step}: {observed}."
    except (ActionError, ExpressionError, UsageError, WriteBlocked) as error:
        return str(error)
    return None


def _parsed(steps: list[Any], version: int) -> tuple[AnyStep, ...]:
    try:
        return Flow.model_validate({"version": version, "steps": steps}).steps
    except ValidationError as error:
        raise UsageError(f"Nothing was done: {explain(error, {'steps': steps})}") from error


def _with_ref_as_target(step: dict[str, Any]) -> dict[str, Any]:
    """Models also write a step as they would call the tool of that name."""
    rest = {key: value for key, value in step.items() if key != "ref"}
    return {"target": {"ref": step["ref"]}, **rest} if "ref" in step else step


def _is_ref(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"ref"} and isinstance(value["ref"], str)


def refs_in(value: Any) -> Iterator[str]:
    if _is_ref(value):
        yield value["ref"]
    elif isinstance(value, dict):
        for inner in value.values():
            yield from refs_in(inner)


def _replaced(value: Any, targets: dict[str, Any]) -> Any:
    if _is_ref(value):
        return targets[value["ref"]]
    return (
        {key: _replaced(inner, targets) for key, inner in value.items()} if isinstance(value, dict) else value
    )


BATCH = SessionTool("ui_batch", DESCRIPTION, Batch, _run)
