"""A step as JSON holds it, in either version of flows."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from itertools import count
from typing import Annotated, Any

from pydantic import Discriminator, Field, Tag, TypeAdapter, ValidationError
from pydantic.json_schema import SkipJsonSchema

from qaloop.core.documents import explain
from qaloop.core.errors import ActionError
from qaloop.core.expressions import placeholders
from qaloop.core.expressions.placeholders import Written
from qaloop.core.steps.actions import Action, Type
from qaloop.core.steps.expectations import (
    Assume,
    Expectation,
    ExpectEventually,
    ExpectHolds,
    ExpectNever,
    PlainExpectation,
)
from qaloop.core.steps.variables import ExpectTemplate, Read, Template, kind_of

AnyStep = Action | Expectation | Read | Assume | Template
PlainStep = Action | PlainExpectation | Read | Assume
"""One with no `${...}` left in it."""
FIRST_STAND_IN = 7301
"""A number that passes for a text, a count or a window's width, and that a step is unlikely to hold."""


def _tag_of(step: Any) -> str | None:
    if isinstance(step, Template):
        return "template"
    return kind_of(step if isinstance(step, dict) else getattr(step, "__dict__", {}))


Step = Annotated[
    Annotated[Action, Field(discriminator="do"), Tag("do")]
    | Annotated[PlainExpectation, Field(discriminator="expect"), Tag("expect")]
    | Annotated[Read, Tag("read")]
    | Annotated[Assume, Tag("assume")]
    | Annotated[SkipJsonSchema[Template], Tag("template")],
    Discriminator(
        _tag_of,
        custom_error_type="step_kind",
        custom_error_message='a step needs "do" or "expect", or in version 2 "read" or "assume"',
    ),
]


def needs_version_2(step: Any) -> bool:
    """For a step, or for its JSON."""
    if isinstance(step, dict):
        return kind_of(step) in ("read", "assume") or step.get("expect") == "holds"
    return isinstance(step, Read | Assume | Template | ExpectHolds)


def version_for(written: Iterable[Any], variables: Collection[str]) -> int:
    """For steps that come with no file around them: `${` is plain text until there are variables."""
    return 2 if variables or any(map(needs_version_2, written)) else 1


def fields_of(step: AnyStep, version: int = 1) -> Written:
    """The kind first, and defaults left out."""
    if isinstance(step, Template):
        return dict(step.written)
    if isinstance(step, Assume):
        inner = fields_of(step.assume, version)
        return {"assume": inner.pop("expect"), **inner}
    kind = str(_tag_of(step))
    fields = {kind: getattr(step, kind), **step.model_dump(mode="json", exclude_defaults=True)}
    if isinstance(step, Type) and not step.env:
        fields["text"] = step.text
    if isinstance(step, ExpectNever | ExpectEventually):
        fields["that"] = fields_of(step.that)
    if isinstance(step, ExpectNever):
        fields["during"] = fields_of(step.during)
    return placeholders.escaped(fields) if version > 1 else fields


def from_version_2(written: Written) -> Template | Written:
    """A template, or else fields with plain texts. Raises `ValueError` if it can never be a step."""
    if not placeholders.has_placeholders(written):
        return placeholders.filled(written, {}, "")
    sources: dict[str, str] = {}
    numbers, open_fields = count(FIRST_STAND_IN), set()

    def stand_in(text: str, path: tuple[str, ...]) -> str:
        pieces = []
        for part in placeholders.parts_of(text):
            pieces.append(part if isinstance(part, str) else str(next(numbers)))
            if not isinstance(part, str):
                sources[pieces[-1]] = f"${{{part.source}}}"
                open_fields.add(path[-1])
        return "".join(pieces)

    trial = placeholders.texts_replaced(written, stand_in)
    try:
        sentence = str(_steps().validate_python(trial))
        sentence = re.sub(
            r"\(match (\d+)\)|\d{4}",
            lambda found: (
                f"(nth {sources[str(int(found[1]) - 1)]})"
                if found[1] and str(int(found[1]) - 1) in sources
                else sources.get(found[0], found[0])
            ),
            sentence,
        )
    except ValidationError as error:
        # Whether a value suits its field shows only once it is known.
        if any(e["type"] == "extra_forbidden" or not open_fields & set(e["loc"][2:]) for e in error.errors()):
            raise ValueError(explain(error, trial)) from error
        sentence = ", ".join(f"{key} {placeholders.as_text(each)}" for key, each in written.items())
    return (ExpectTemplate if "expect" in written else Template)(written=written, sentence=sentence)


def filled_in(step: AnyStep, variables: dict[str, Any], locale: str) -> PlainStep:
    if not isinstance(step, Template):
        return step
    fields = placeholders.filled(step.written, variables, locale)
    try:
        plain: PlainStep = _steps().validate_python(fields)
    except ValidationError as error:
        raise ActionError(f"With its values filled in, {explain(error, fields)}.") from error
    return plain


@cache
def _steps() -> TypeAdapter[Any]:
    return TypeAdapter(Step)
