"""Everything that happens. The terminal, the watchdog, the audit log and the report all read these."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, TypeAdapter

from qaloop.core.conditions import Condition
from qaloop.core.diffs import Comparison
from qaloop.core.findings import Severity
from qaloop.core.nights import Cause, NightState, Outcome, RoundKind
from qaloop.core.record import Record, now
from qaloop.core.text import counted, one_line


class _Event(Record):
    at: datetime = Field(default_factory=now)


class NightStarted(_Event):
    type: Literal["night-started"] = "night-started"
    night: int
    deadline: datetime


class NightEnded(_Event):
    type: Literal["night-ended"] = "night-ended"
    state: NightState
    reason: str


class NightResumed(_Event):
    """A new supervisor has taken over from one that died or hung."""

    type: Literal["night-resumed"] = "night-resumed"
    last_seen: datetime


class Slept(_Event):
    """The machine has just woken, or its clock was put forward."""

    type: Literal["slept"] = "slept"
    seconds: float


class Waiting(_Event):
    """No round runs, and none can begin yet."""

    type: Literal["waiting"] = "waiting"
    reason: str
    until: datetime


class Notice(_Event):
    """Something that the user should know; the report repeats it."""

    type: Literal["notice"] = "notice"
    text: str


class RoundStarted(_Event):
    type: Literal["round-started"] = "round-started"
    number: int
    kind: RoundKind
    ticket: int | None = None
    budget_usd: float = 0.0
    """Its share of what was left of the night's."""


class RoundEnded(_Event):
    type: Literal["round-ended"] = "round-ended"
    outcome: Outcome
    summary: str
    is_final: bool = False
    """Another round of this kind tonight would get no further."""
    model_resumes: datetime | None = None
    """No round may use the model before this time. From the deadline on, that means no more tonight."""
    is_out_of_budget: bool = False
    cause: Cause | None = None
    silent_seconds: float = 0.0
    """Of a stalled round: how long it had shown no sign of life."""


class Progress(_Event):
    """A sign of life, with what is being done."""

    type: Literal["progress"] = "progress"
    doing: str
    condition: Condition | None = None


class CommandStarted(_Event):
    """A build, a test run or the gate: it has its own limit, so its silence is no stall."""

    type: Literal["command-started"] = "command-started"
    purpose: str
    command: str
    limit_seconds: float


class CommandEnded(_Event):
    type: Literal["command-ended"] = "command-ended"
    purpose: str
    exit_code: int | None
    seconds: float


class AppReached(_Event):
    type: Literal["app-reached"] = "app-reached"
    url: str


class ScreenWalked(_Event):
    type: Literal["screen-walked"] = "screen-walked"
    url: str
    conditions: tuple[Condition, ...]
    examined: dict[str, int]
    """How many elements each walker examined."""
    not_applicable: dict[str, str] = {}
    """The walkers that could not look, each with what it needs."""


class SequencesRun(_Event):
    """What a survey's sequences did since it last told."""

    type: Literal["sequences-run"] = "sequences-run"
    moves: int
    seconds: float
    idle_seconds: float
    """How long sequences have now reached nothing new."""
    kept: int
    """The size of the corpus."""


class Unmet(NamedTuple):
    """An assumption at which a rule's case was discarded."""

    step: int = 0
    words: str = ""


class RuleTried(_Event):
    """What one round learned of one rule."""

    type: Literal["rule-tried"] = "rule-tried"
    rule: str
    wording: str = ""
    """Tells one text of the rule from the next."""
    cases: int = 0
    """Those that held or broke."""
    discarded: int = 0
    unmet: Unmet = Unmet()
    """The furthest."""
    trouble: str = ""
    """Why the last case that could not run did not."""
    ticket: int | None = None
    is_in_doubt: bool = False
    """It broke, and that was neither proved nor disproved."""
    why_untried: str = "the time ran out before a sequence came to it"

    @property
    def is_untried(self) -> bool:
        return not (self.cases or self.discarded or self.trouble or self.ticket or self.is_in_doubt)

    @property
    def result(self) -> Literal["held", "broken", "never-applied", "could-not-run"]:
        if self.ticket:
            return "broken"
        if self.is_in_doubt or self.is_untried or (self.trouble and not self.cases):
            return "could-not-run"
        return "held" if self.cases else "never-applied"

    @property
    def detail(self) -> str:
        if self.is_untried:
            return f"It was never tried, since {self.why_untried}."
        counts = f"{counted(self.cases, 'case')}, and {self.discarded} discarded."
        if self.ticket:
            return f"{counts} See #{self.ticket}."
        if self.is_in_doubt:
            return f"{counts} It broke, but that could not be proved."
        if self.trouble:
            return f"{counts} One could not run: {one_line(self.trouble, 300)}"
        step, words = self.unmet
        return (
            f"{counts} None got past step {step}: {one_line(words, 300)}."
            if step and not self.cases
            else counts
        )

    def joined(self, later: "RuleTried") -> "RuleTried":
        if later.wording != self.wording:  # It was written anew meanwhile.
            return later
        return RuleTried(
            rule=self.rule,
            wording=self.wording,
            cases=self.cases + later.cases,
            discarded=self.discarded + later.discarded,
            unmet=max(self.unmet, later.unmet),
            trouble=later.trouble or self.trouble,
            ticket=later.ticket or self.ticket,
            is_in_doubt=self.is_in_doubt or later.is_in_doubt,
            why_untried=later.why_untried,
        )


class NotChecked(_Event):
    """A walker or a data check could not do its work on a screen, or could not tell. That is no pass."""

    type: Literal["not-checked"] = "not-checked"
    url: str
    walker: str
    reason: str

    def __str__(self) -> str:
        return f'The check "{self.walker}" did not cover all of {self.url}. {self.reason}'


class CodeNotMeasured(_Event):
    """Some of the app's code is in no share that the report gives."""

    type: Literal["code-not-measured"] = "code-not-measured"
    text: str


class CommitsCompared(_Event):
    """Tonight's commit against the last night's."""

    type: Literal["commits-compared"] = "commits-compared"
    comparison: Comparison
    page: Path


class ExploreBegan(_Event):
    type: Literal["explore-began"] = "explore-began"
    persona: str
    condition: Condition
    charter: str
    """In a line."""
    subject: str
    """The screen, commit or requirements file that the charter is about."""


class NotesLeft(_Event):
    """What an explorer wants later ones to know."""

    type: Literal["notes-left"] = "notes-left"
    text: str


class ModelBriefed(_Event):
    """The start of a transcript."""

    type: Literal["model-briefed"] = "model-briefed"
    system: str
    prompt: str


class AllowanceRead(_Event):
    """How much of a subscription is used, as its provider last told."""

    type: Literal["allowance-read"] = "allowance-read"
    window_resets: datetime | None = None
    """The end of the five-hour window."""
    week_used: float | None = None
    """From 0 to 1."""


class ModelReplied(_Event):
    type: Literal["model-replied"] = "model-replied"
    text: str
    input_tokens: int
    output_tokens: int
    cost_usd: float
    covered_usd: float = 0
    """What a subscription covered, at list prices. It is no part of `cost_usd`, or of the budget."""


class ToolCalled(_Event):
    type: Literal["tool-called"] = "tool-called"
    tool: str
    arguments: str
    answer: str
    is_error: bool


class TicketFiled(_Event):
    type: Literal["ticket-filed"] = "ticket-filed"
    ticket: int
    title: str
    severity: Severity


class TicketChanged(_Event):
    """A replay closed, reopened, flagged or dated it."""

    type: Literal["ticket-changed"] = "ticket-changed"
    ticket: int
    title: str
    text: str


class FindingDropped(_Event):
    type: Literal["finding-dropped"] = "finding-dropped"
    title: str
    reason: str
    is_unjudged: bool = False
    """Its replays said nothing either way, so it may well be a bug."""


class CommandJudged(_Event):
    """The command policy's verdict on a command that a model asked for."""

    type: Literal["command-judged"] = "command-judged"
    command: str
    is_allowed: bool
    rule: str
    command_class: str
    reason: str


class FixRefused(_Event):
    type: Literal["fix-refused"] = "fix-refused"
    ticket: int
    reason: str


class FixCommitted(_Event):
    type: Literal["fix-committed"] = "fix-committed"
    ticket: int
    commit: str
    branch: str


Event = (
    NightStarted
    | NightEnded
    | NightResumed
    | Slept
    | Waiting
    | Notice
    | RoundStarted
    | RoundEnded
    | Progress
    | CommandStarted
    | CommandEnded
    | AppReached
    | ScreenWalked
    | SequencesRun
    | RuleTried
    | NotChecked
    | CodeNotMeasured
    | CommitsCompared
    | ExploreBegan
    | NotesLeft
    | ModelBriefed
    | AllowanceRead
    | ModelReplied
    | ToolCalled
    | TicketFiled
    | TicketChanged
    | FindingDropped
    | CommandJudged
    | FixRefused
    | FixCommitted
)
Emit = Callable[[Event], None]

_EVENTS: TypeAdapter[Event] = TypeAdapter(
    Annotated[Event, Field(discriminator="type")], config={"defer_build": True}
)


def parse_event(line: str | bytes) -> Event:
    return _EVENTS.validate_json(line)


def ignore(event: Event) -> None:
    """An `Emit` for callers that have nobody to tell."""
