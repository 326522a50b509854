"""How a flow names an element."""

from typing import Self

from pydantic import Field, model_validator

from qaloop.core.record import Record

MAX_DEPTH = 10


class Target(Record):
    """An element that fits every field given. It is looked up afresh each time."""

    role: str | None = None
    name: str | None = Field(None, description="The whole accessible name.")
    text: str | None = Field(None, description="Part of the visible text, in any letter case.")
    test_id: str | None = None
    css: str | None = None
    xpath: str | None = None
    within: "Target | None" = None
    nth: int | None = Field(None, ge=0, description="Which match, counted from 0.")

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not any((self.role, self.name, self.text, self.test_id, self.css, self.xpath)):
            raise ValueError("a target needs one of role, name, text, test_id, css or xpath")
        if self._depth > MAX_DEPTH:
            raise ValueError(f"within may be nested {MAX_DEPTH} deep at most")
        return self

    @property
    def _depth(self) -> int:
        return 1 + self.within._depth if self.within else 0

    def __str__(self) -> str:
        label = self.name or self.text
        words = [self.role, f'"{label}"' if label else self.test_id or self.css or self.xpath]
        if self.nth is not None:
            words.append(f"(match {self.nth + 1})")
        if self.within:
            words.append(f"in {self.within}")
        return " ".join(word for word in words if word)
