"""What the harness itself observed about a fix."""

from qaloop.core.record import Record


class Check(Record):
    rule: str = ""
    """Stays the same when the wording of `name` changes."""
    name: str
    passed: bool
    observed: str


class Receipt(Record):
    checks: tuple[Check, ...]

    @property
    def refusal(self) -> Check | None:
        return next((check for check in self.checks if not check.passed), None)
