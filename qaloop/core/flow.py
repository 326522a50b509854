"""A flow: steps that state the right behaviour, and its file format."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from qaloop.core.conditions import DESKTOP, Condition, Theme
from qaloop.core.documents import load_document
from qaloop.core.record import Record
from qaloop.core.steps import Action, Expectation, ExpectNever, Type, Viewport


def _kind_of(step: Any) -> str | None:
    fields = step if isinstance(step, dict) else getattr(step, "__dict__", {})
    return next((key for key in ("do", "expect") if key in fields), None)


Step = Annotated[
    Annotated[Action, Field(discriminator="do"), Tag("do")]
    | Annotated[Expectation, Field(discriminator="expect"), Tag("expect")],
    Discriminator(
        _kind_of, custom_error_type="step_kind", custom_error_message='a step needs "do" or "expect"'
    ),
]


class Flow(Record):
    version: Literal[1] = 1
    name: str = ""
    viewport: Viewport = (DESKTOP.width, DESKTOP.height)
    theme: Theme = DESKTOP.theme
    locale: str = DESKTOP.locale
    steps: tuple[Step, ...]

    @property
    def condition(self) -> Condition:
        width, height = self.viewport
        return Condition(width=width, height=height, theme=self.theme, locale=self.locale)

    def at(self, condition: Condition) -> "Flow":
        viewport = (condition.width, condition.height)
        return self.model_copy(
            update={"viewport": viewport, "theme": condition.theme, "locale": condition.locale}
        )

    def to_json(self) -> str:
        """One step a line, so that the file reads and diffs well."""
        head = self.model_dump(mode="json", exclude={"steps"})
        lines = [f'  "{key}": {json.dumps(value, ensure_ascii=False)},' for key, value in head.items()]
        steps = ",\n".join(f"    {_step_json(step)}" for step in self.steps)
        return "\n".join(["{", *lines, '  "steps": [', steps, "  ]", "}", ""])


def _step_json(step: Action | Expectation) -> str:
    return json.dumps(_step_fields(step), ensure_ascii=False)


def _step_fields(step: Action | Expectation) -> dict[str, Any]:
    """The kind first, and defaults left out."""
    kind = str(_kind_of(step))
    fields = {kind: getattr(step, kind), **step.model_dump(mode="json", exclude_defaults=True)}
    if isinstance(step, Type) and not step.env:
        fields["text"] = step.text
    if isinstance(step, ExpectNever):
        fields |= {"that": _step_fields(step.that), "during": _step_fields(step.during)}
    return fields


def load_flow(path: Path) -> Flow:
    flow = load_document(path, json.loads, Flow)
    return flow if flow.name else flow.model_copy(update={"name": path.stem})
