"""The vocabulary of flows: actions and expectations. `str(step)` is the sentence that a ticket shows."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from qaloop.core.conditions import Theme
from qaloop.core.record import Record
from qaloop.core.targets import Target

Viewport = tuple[Annotated[int, Field(ge=100, le=8000)], Annotated[int, Field(ge=100, le=8000)]]


class Goto(Record):
    do: Literal["goto"] = "goto"
    url: str

    def __str__(self) -> str:
        return f"Open {self.url}"


class Click(Record):
    do: Literal["click"] = "click"
    target: Target

    def __str__(self) -> str:
        return f"Click {self.target}"


class Type(Record):
    """Replaces what the field holds."""

    do: Literal["type"] = "type"
    target: Target
    text: str

    def __str__(self) -> str:
        return f'Type "{self.text}" into {self.target}'


class Press(Record):
    do: Literal["press"] = "press"
    key: str

    def __str__(self) -> str:
        return f"Press {self.key}"


class Select(Record):
    do: Literal["select"] = "select"
    target: Target
    option: str

    def __str__(self) -> str:
        return f'Choose "{self.option}" in {self.target}'


class Drag(Record):
    do: Literal["drag"] = "drag"
    target: Target
    to: Target

    def __str__(self) -> str:
        return f"Drag {self.target} to {self.to}"


class Scroll(Record):
    do: Literal["scroll"] = "scroll"
    target: Target | None = None
    dx: int = 0
    dy: int = 0

    def __str__(self) -> str:
        return f"Scroll {self.target or 'the page'} by {self.dx}, {self.dy} px"


class ChangeCondition(Record):
    do: Literal["condition"] = "condition"
    viewport: Viewport | None = None
    theme: Theme | None = None

    def __str__(self) -> str:
        size = self.viewport and "{}×{}".format(*self.viewport)
        return "Switch to " + " ".join(part for part in (size, self.theme) if part)


class ExpectVisible(Record):
    expect: Literal["visible"] = "visible"
    target: Target

    def __str__(self) -> str:
        return f"Expect {self.target} to be visible"


class ExpectHidden(Record):
    expect: Literal["hidden"] = "hidden"
    target: Target

    def __str__(self) -> str:
        return f"Expect {self.target} not to be visible"


class Comparison(Record):
    equals: str | None = None
    contains: str | None = None

    @model_validator(mode="after")
    def _compares_one_way(self) -> Self:
        if (self.equals is None) == (self.contains is None):
            raise ValueError("give either equals or contains")
        return self

    def accepts(self, actual: str) -> bool:
        """Runs of white space count as one space, as they do on screen."""
        seen, wanted = (" ".join(text.split()) for text in (actual, self.equals or self.contains or ""))
        return wanted in seen if self.equals is None else wanted == seen

    @property
    def wanted(self) -> str:
        return f'contain "{self.contains}"' if self.equals is None else f'be "{self.equals}"'


class ExpectText(Comparison):
    expect: Literal["text"] = "text"
    target: Target

    def __str__(self) -> str:
        return f"Expect the text of {self.target} to {self.wanted}"


class ExpectValue(Comparison):
    expect: Literal["value"] = "value"
    target: Target

    def __str__(self) -> str:
        return f"Expect the value of {self.target} to {self.wanted}"


class ExpectWalker(Record):
    """The walker finds nothing: on the whole screen, or on `target` and of the kind `fault`."""

    expect: Literal["walker"] = "walker"
    walker: str
    target: Target | None = None
    fault: str | None = None

    def __str__(self) -> str:
        return f"Expect no {self.walker} fault" + (f" on {self.target}" if self.target else "")


Action = Goto | Click | Type | Press | Select | Drag | Scroll | ChangeCondition
Expectation = ExpectVisible | ExpectHidden | ExpectText | ExpectValue | ExpectWalker
