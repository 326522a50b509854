"""A tool is defined once, and offered alike to every back end."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, ValidationError

from qaloop.core.documents import explain
from qaloop.core.errors import ActionError, UsageError, WriteBlocked
from qaloop.core.text import printable


@dataclass(frozen=True)
class Answer:
    text: str
    png: bytes | None = None
    is_error: bool = False
    ends_round: bool = False


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any], Awaitable[Answer]]

    @property
    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = _without_noise(self.arguments.model_json_schema())
        return schema

    async def call(self, arguments: Any) -> Answer:
        """A mistake that the model can mend comes back as an answer. Trouble with the night is raised."""
        try:
            answer = await self.run(self.arguments.model_validate(arguments))
        except ValidationError as error:
            answer = Answer(f"Wrong arguments: {explain(error, arguments)}", is_error=True)
        except (ActionError, UsageError, WriteBlocked) as error:
            answer = Answer(str(error), is_error=True)
        return replace(answer, text=printable(answer.text))


def _without_noise(schema: Any) -> Any:
    """Drops generated titles and null defaults: the model pays for each byte on every call."""
    if isinstance(schema, list):
        return [_without_noise(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
    if len(choices) == 1:
        schema = {key: value for key, value in schema.items() if key != "anyOf"} | choices[0]
    return {
        key: _without_noise(value)
        for key, value in schema.items()
        if value is not None and not (key == "title" and isinstance(value, str))
    }
