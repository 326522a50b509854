"""A target in a running app."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from qaloop.core.nodes import Element
from qaloop.core.targets import Target
from qaloop.engine.expectations.elements import only


@dataclass(frozen=True)
class Locator:
    """It is looked up afresh each time. Actions and `expect` wait by themselves; the properties do not."""

    _step: Callable[..., None] = field(repr=False)
    _find: Callable[[Target], list[Element]] = field(repr=False)
    target: Target

    def get(self, **target: Any) -> "Locator":
        """What lies within this one."""
        return replace(self, target=Target(**target, within=self.target))

    def click(self, **fields: Any) -> None:
        self.do("click", **fields)

    def type(self, text: str) -> None:
        self.do("type", text=text)

    def do(self, action: str, **fields: Any) -> None:
        """Any action that takes a target: `do("select", option="Large")`."""
        __tracebackhide__ = True
        self._step(do=action, target=self.target, **fields)

    def expect(self, expectation: str, **fields: Any) -> None:
        """Any expectation that takes a target: `expect("text", equals="1 note")`."""
        __tracebackhide__ = True
        self._step(expect=expectation, target=self.target, **fields)

    @property
    def count(self) -> int:
        """Of the visible matches."""
        return sum(element.visible for element in self._find(self.target))

    @property
    def text(self) -> str:
        return only(self.target, self._find(self.target)).text

    @property
    def value(self) -> str | None:
        return only(self.target, self._find(self.target)).value
