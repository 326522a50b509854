"""`[fix]`: what a fix must pass."""

from datetime import timedelta

from pydantic import Field

from qaloop.core.durations import Duration
from qaloop.core.findings import Severity
from qaloop.core.record import Record

USUAL_TESTS = (
    *("tests/**", "test/**", "spec/**", "__tests__/"),
    *("*.test.*", "*.spec.*", "test_*.py", "*_test.py", "tests.py", "*_test.go"),
)


class FixConfig(Record):
    gate: str | None = None
    test: str | None = None
    tests: tuple[str, ...] = USUAL_TESTS
    requirements: str | None = None
    protected: tuple[str, ...] = ()
    gate_timeout: Duration = timedelta(minutes=30)
    max_per_night: int = Field(5, ge=0)
    min_severity: Severity = "major"
    max_lines: int = Field(300, ge=1)
    """Added and removed, tests and requirements included."""
    tries: int = Field(3, ge=1)
    """How many patches a round may hand in."""
