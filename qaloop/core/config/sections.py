"""The short sections of `qaloop.toml`: all but `[app]`, `[model]` and `[walkers]`."""

from datetime import timedelta

from pydantic import Field

from qaloop.core.config.app import Names
from qaloop.core.durations import Duration
from qaloop.core.findings import Severity
from qaloop.core.record import Record


class NightConfig(Record):
    round: Duration = timedelta(minutes=20)
    stall: Duration = timedelta(minutes=5)
    looking_share: float = Field(default=0.3, ge=0, lt=1)
    """The part of the time that surveys and explorers keep, however many tickets wait."""
    diff: Duration = timedelta(minutes=5)
    """For comparing tonight's commit with the last night's."""
    keep_awake: bool = True


class SurveyConfig(Record):
    first: Names = ()
    """Addresses to take before all others."""
    sequences: bool | None = None
    """Whether sequences follow the map. If it is unset, they do unless they might cost money."""
    data_checks: bool = True
    """Whether forms and lists are checked for lost and wrong data, where sequences would be allowed."""
    guided: bool = True
    """Without guidance, sequences are chosen at random and none is kept."""
    patience: Duration | None = None
    """The survey ends once sequences have reached nothing new for this long."""
    coverage: bool = True
    packages: Names = ()
    """Installed packages whose code counts as the project's own."""


class SandboxConfig(Record):
    contain: bool = True
    """Whether to use bubblewrap where it works."""
    subreaper: bool = True
    """Whether to adopt orphans, on Linux. Without it they are found by their marks, as on macOS."""
    read: Names = ()
    """Beyond the system, toolchains and the paths that the app's commands name."""
    network: bool = False
    spare: bool = True
    """Whether the app's next start may be made while the present one is in use."""


class TicketsConfig(Record):
    shrink: Duration = timedelta(minutes=3)
    """For one finding of a model."""
    dating: Duration = timedelta(minutes=2)
    """For all tickets, before a night's other work. What takes longer waits for spare time."""
    evidence_mb: float = Field(default=500, ge=0, allow_inf_nan=False)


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
    diff: Duration = timedelta(minutes=1)
    """For comparing what the app does with a fix and without."""
    max_per_night: int = Field(5, ge=0)
    min_severity: Severity = "major"
    max_lines: int = Field(300, ge=1)
    """Added and removed, tests and requirements included."""
    tries: int = Field(3, ge=1)
    """How many patches a round may hand in."""


class ReportConfig(Record):
    notify: tuple[str, ...] = ()
    """Apprise addresses, or files of them."""
    attach: bool = False
    """Whether the morning page goes with the message."""
