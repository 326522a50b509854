"""Something that looked wrong once."""

import hashlib
from typing import Any, Literal, get_args

from pydantic import Field

from qaloop.core.conditions import Condition, Theme
from qaloop.core.flow import Flow
from qaloop.core.record import Record
from qaloop.core.steps import Expectation
from qaloop.core.targets import Target

Severity = Literal["critical", "major", "minor"]
"""Critical loses or exposes data, or stops the app. Major blocks a task or gives a wrong result."""
SEVERITIES: tuple[Severity, ...] = ("critical", "major", "minor")
Category = Literal["data", "access", "error", "behaviour", "layout", "accessibility", "usability"]
CATEGORIES: tuple[Category, ...] = get_args(Category)
"""Within one severity, the most harmful first."""


class Fingerprint(Record):
    """What makes two findings the same bug. The inputs are stored, so a later version can redo the digest."""

    version: int = 1
    kind: str
    """The walker, or the kind of expectation that failed."""
    template: str
    """The culprit with whatever varies between its copies taken out."""
    observed: str
    """How it failed, without numbers or ids that vary."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:24]


class Finding(Record):
    walker: str | None
    """None where a model or a person saw it."""
    title: str
    expected: str
    actual: str
    severity: Severity
    category: Category = "behaviour"
    url: str
    """Relative to the app's origin, since ports change from night to night."""
    targets: tuple[Target, ...] = ()
    """The culprits as a person would name them. The flow holds the target that finds them again."""
    widths: tuple[tuple[int, int], ...]
    """Empty, as `themes` is, for a fault in the data, which is not tried at other sizes."""
    themes: tuple[Theme, ...]
    depends_on: tuple[Literal["width", "theme"], ...] = ("width", "theme")
    """Without one of these, `widths` or `themes` only says where it happened to be seen."""
    locales: tuple[str, ...] = ()
    """Empty unless it was tried in several."""
    conditions: tuple[Condition, ...]
    """Where it was seen to fail; a fix must hold at each."""
    labels: tuple[str, ...] = ("bug",)
    copies: int = 1
    """How many elements on this screen have the fault."""
    backing: str = ""
    """What, besides the word of the model that saw it, says that this is wrong: a requirement, say."""
    doubt: str = Field("", exclude_if=lambda text: not text)
    """Why the app may mean it. Such a ticket waits for a person."""
    flow: Flow
    fingerprint: Fingerprint
    rule_steps: int = 0
    """How many of the flow's last steps are a rule's or a data check's own, and are never shrunk."""
    rule: Flow | None = None
    """That rule as it was written, so that a fix can be tried on other values."""
    untraced: Fingerprint | None = None
    """For one that is known by a traceback: its fingerprint where no traceback is read."""

    @property
    def expectation(self) -> Expectation | None:
        """The flow's last step. An opinion has none: its flow only leads to the screen."""
        return next((step for step in self.flow.steps[-1:] if isinstance(step, Expectation)), None)

    @property
    def rank(self) -> tuple[int, int]:
        """Sorts the most harmful first."""
        return SEVERITIES.index(self.severity), CATEGORIES.index(self.category)

    @property
    def when(self) -> str:
        """The widths and themes, in words."""
        ranges = ", ".join(str(low) if low == high else f"{low}–{high}" for low, high in self.widths)
        words = {"width": f"{ranges} px wide", "theme": " and ".join(self.themes)}
        known = [words[each] for each in self.depends_on] or ["no particular width or theme"]
        return ", ".join((*known, *self.locales))

    def public(self) -> dict[str, Any]:
        """The keys of `--json` output."""
        keys = {"title", "url", "targets", "widths", "themes", "locales", "expected", "actual"}
        keys |= {"severity", "category"}
        return {"walker": self.walker} | self.model_dump(mode="json", include=keys, exclude_none=True)
