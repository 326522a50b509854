"""A model's use of the app: what it has done, and what it has been shown."""

from collections import Counter
from collections.abc import Callable

from qaloop.core import steps
from qaloop.core.conditions import Condition
from qaloop.core.errors import WriteBlocked
from qaloop.core.expressions.wording import shown
from qaloop.core.flow import Flow
from qaloop.core.signals import Signal, SignalReader
from qaloop.core.steps import Action, Expectation
from qaloop.core.steps.writing import fields_of
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.core.tools import Answer
from qaloop.drivers.protocol import Identity
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import StepRunner
from qaloop.engine.trace import Verdict
from qaloop.engine.variables import Variables
from qaloop.tools.changes import changes_text
from qaloop.tools.landmarks import Landmarks
from qaloop.tools.lines import Line, flattened, lines_of_screen
from qaloop.tools.snapshot import snapshot_text

MAX_NEWS = 8


class Session:
    def __init__(self, stage: Stage, condition: Condition) -> None:
        self.stage = stage
        self.condition = condition
        self.steps: list[Action] = []
        """All since the last clean start."""
        self._script: list[steps.AnyStep] = []
        """The same, as they were written, with the reads and the expectations that held."""
        self._runner = StepRunner(stage)
        self._pinned: list[Identity] = []
        self._reader = SignalReader(stage.driver.signals)
        self._news: Counter[str] = Counter()
        self._shown: tuple[Line, ...] | None = None
        self._shown_at = ""
        self._landmarks = Landmarks()
        self._downloads: list[Signal] = []

    async def start_over(self) -> Answer:
        await self.start_unseen()
        return Answer(await self.changes())

    async def start_unseen(self) -> None:
        """A clean start whose first page is told with the next answer."""
        await self.stage.clean_start(self.condition)
        self.steps, self._script, self._runner, self._shown = [], [], StepRunner(self.stage), None
        self._reader.fresh()
        self._news.clear()
        self._downloads = []
        await self._runner.perform(self.stage.home)
        self._note(self.stage.home)

    def current(self, ref: str) -> str:
        """A ref from the navigation of an earlier page stands for the same element on this one."""
        return self._landmarks.current(ref)

    async def target_of(self, ref: str) -> Target:
        """In the next action, this target stands for that very element."""
        identity = await self.stage.driver.identify(self.current(ref))
        self._pinned = [identity, *self._pinned[:1]]
        return identity.target

    async def act(self, *actions: Action) -> Answer:
        for action in actions:
            await self.do(action)
        return Answer(await self.changes())

    async def do(self, action: Action) -> None:
        pinned, self._pinned = self._pinned, []
        self._take_news()  # Opening a page clears the signals.
        try:
            await self._runner.perform(action, pinned)
        except WriteBlocked:
            self._note(action)  # It was carried out, though its request was not.
            raise
        self._note(action)
        if isinstance(action, steps.As):
            self._shown = None  # Each ref is another in this user's window.
        if isinstance(action, steps.Type):
            await self._note_cut_text(action)

    @property
    def variables(self) -> Variables:
        return self._runner.variables

    async def run(
        self, written: steps.AnyStep, guard: Callable[[steps.AnyStep], None] | None = None
    ) -> str | None:
        """Any step of a flow. `guard` sees it with its values filled in. Answers as `check` does."""
        step, noted = self.variables.filled_in(written), len(self._script)
        if guard:
            guard(step)
        try:
            if not isinstance(step, Action):
                return await self.check(step)
            await self.do(step)
            return None
        finally:
            self._script[noted:] = [written if each == step else each for each in self._script[noted:]]

    async def look(self, expectation: steps.AnyStep) -> Verdict:
        """It does not become a step."""
        return await self._runner.run([expectation])

    def route_with_reads(self) -> tuple[steps.AnyStep, ...]:
        """All that was done and read since the clean start."""
        return tuple(step for step in self._script if not _only_checks(step))

    async def check(self, expectation: Expectation | steps.Read | steps.Assume) -> str | None:
        """What was seen instead, or None if it holds."""
        self._pinned = []
        verdict = await self._runner.run([expectation])
        if verdict.reason == "assumption-false":
            return verdict.observed
        if verdict.result == "could-not-run":
            raise verdict.error(verdict.observed)
        if isinstance(expectation, steps.Read):
            self._news[f"{expectation.read} is {shown(self.variables.values[expectation.read])}"] += 1
        if isinstance(expectation, steps.ExpectNever):
            self.steps.append(expectation.during)
        if verdict.result == "passed":
            self._script.append(expectation)
        elif isinstance(expectation, steps.ExpectNever):
            self._script.append(expectation.during)
        return verdict.observed or None

    def flow(self, name: str) -> Flow:
        script = self._script
        if len(script) > 1 and isinstance(script[1], steps.Goto):
            script = script[1:]  # The home page was only passed through.
        return Flow(name=name, steps=tuple(script)).at(self.condition)

    async def snapshot(self) -> str:
        """The whole page, with nothing left out for having been told before."""
        self._shown = None
        return await self.changes(is_whole=True)

    async def changes(self, is_whole: bool = False) -> str:
        """All that the model has not been told yet."""
        tree, location = await self.stage.driver.tree(), await self.stage.driver.location()
        lines = lines_of_screen(tree)
        changed = None if self._shown is None else changes_text(self._shown, lines)
        title = f" ({one_line(tree.name, 80)})" if tree.name else ""
        users = self.stage.users
        who = f", as {users.current}" if users.current != users.first else ""
        is_new = changed is None or location + who != self._shown_at
        heading = [f"Page {one_line(location)}{title}{who}"] if is_new else []
        self._shown, self._shown_at = lines, location + who
        folded = self._landmarks.folded(lines)
        if not changed:
            changed = snapshot_text(lines if is_whole else folded)
            self._landmarks.note_told(lines, changed)
        return "\n".join([*self._told_news(), *heading, changed])

    def downloads(self) -> list[Signal]:
        """All since the clean start, oldest first."""
        self._take_news()
        return self._downloads

    def focus(self) -> str:
        """As of the last answer."""
        focused = [line for _, line in flattened(self._shown or ()) if line.is_focused]
        return f"Focus: {focused[-1].text(with_focus=False) if focused else 'nothing'}"

    def in_view(self) -> str:
        """As of the last answer."""
        height = self.stage.driver.condition.height
        placed = ((line, line.bounds) for _, line in flattened(self._shown or ()) if not line.children)
        seen = [line for line, box in placed if box and box.y + box.height > 0 and box.y < height]
        ends = (one_line(line.text(), 100) for line in seen[:1] + seen[-1:])
        return "In view: from {} to {}".format(*ends) if seen else ""

    def _note(self, action: Action) -> None:
        self.steps.append(action)
        self._script.append(action)

    async def _note_cut_text(self, typing: steps.Type) -> None:
        """As by `maxlength`. A model would take the short text for a loss on saving, and file that."""
        fields, typed = await self.stage.driver.find(typing.target), typing.text.rstrip()
        kept = fields[0].value if len(fields) == 1 else None
        if kept and kept != typed and typed.startswith(kept):
            self._news[f"The field kept only the first {len(kept)} of {len(typing.text)} characters."] += 1

    def _take_news(self) -> None:
        fresh = self._reader.fresh()
        self._downloads += [each for each in fresh if each.kind == "download"]
        self._news.update(
            f"{each.kind}: {each.raised or each.text}" for each in fresh if each.kind != "write"
        )

    def _told_news(self) -> list[str]:
        self._take_news()
        news = [text + (f" ({times} times)" if times > 1 else "") for text, times in self._news.items()]
        news.sort(key=lambda text: text.startswith(("blocked-origin", "console-error")))
        self._news.clear()
        return news[:MAX_NEWS] + ([f"… and {len(news) - MAX_NEWS} more such"] if len(news) > MAX_NEWS else [])


def _only_checks(step: steps.AnyStep) -> bool:
    written = fields_of(step)
    return ("expect" in written or "assume" in written) and "during" not in written
