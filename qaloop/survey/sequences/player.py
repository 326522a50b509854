"""Makes the moves of one sequence. After each, the quick walkers judge, and what it reached is noted."""

import math
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import ActionError, AppError, NoAnswer, WriteBlocked
from qaloop.core.events import Progress
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.flow import Flow
from qaloop.core.sequences import MOST_MOVES, SequenceStep, Steps, may_be_kept
from qaloop.core.signals import SignalReader
from qaloop.core.steps import Action, As, Goto, OpenMail
from qaloop.core.targets import Target
from qaloop.core.urls import MAIL_PATH, has_token
from qaloop.drivers.protocol import Identity, Networked, in_a_hurry
from qaloop.engine.stage import Stage
from qaloop.engine.walker_runner import WalkerRunner
from qaloop.screens.places import place_of
from qaloop.screens.view import View, digest, read_view
from qaloop.survey.sequences.novelty import Observer, kind_of
from qaloop.walkers.protocol import Walker

MOST_WAITS = 2
"""For the steps of one seed. Each wait for what is no longer there takes seconds."""


class SequenceOver(Exception):
    """No further move can be made before a clean start."""


@dataclass(frozen=True)
class Sighting:
    finding: Finding
    steps: Steps


class Player:
    def __init__(
        self,
        stage: Stage,
        observer: Observer,
        walkers: Sequence[Walker],
        on_reached: Callable[[list[str]], None],
    ) -> None:
        self.steps: Steps = ()
        """All since the clean start."""
        self.last_page_at = 0
        """The place of the first step on the page where the last one was made."""
        self.reached: set[str] = set()
        """Since `play` was last called."""
        self.last_code = ""
        """A digest of the code that the last move ran, which tells apart states that look alike."""
        self.sightings: dict[Fingerprint, Sighting] = {}
        """The first of each fault since the clean start."""
        self.on_sighting: Callable[[Sighting], None] = lambda _: None
        self.after_move: Callable[[], Awaitable[None]] | None = None
        self.has_written = False
        self.needs_start = True
        self.moves = 0
        self.patterns: list[str] = []
        self.hunted: Fingerprint | None = None
        """A fault to look for in each sequence, even if its walker is slow and would look only once."""
        self._stage, self._driver = stage, stage.driver
        self._observer, self._on_reached = observer, on_reached
        self._walkers = walkers
        self._done: set[str] = set()
        self._stops_at = math.inf
        self._view: View | None = None
        self._signals = SignalReader(stage.driver.signals)

    @contextmanager
    def stopping_at(self, moment: float) -> Iterator[None]:
        """No move is begun after it, by `time.monotonic`."""
        self._stops_at = moment
        try:
            yield
        finally:
            self._stops_at = math.inf

    async def start(self) -> None:
        self.steps, self.sightings, self._view, self.has_written = (), {}, None, False
        self.last_page_at, self.needs_start = 0, True
        if self.hunted:
            self._done.discard(f"{self.hunted.kind}\n{self.hunted.template}")
        await self._stage.clean_start(DESKTOP)
        await self._observer.reached(None)  # The start and the login are no move's doing.
        self.needs_start = False

    async def look(self) -> View:
        if not self._view:
            await self.act(self._stage.home)
        assert self._view
        return self._view

    async def act(self, action: Action, pinned: Sequence[Identity] = (), waits: bool = False) -> None:
        """Raises `ActionError` if it cannot be made. The sequence can then go on without it."""
        if self.needs_start or not self._stage.can_undo:  # The app may only now have reached outside data.
            raise SequenceOver
        if time.monotonic() > self._stops_at:
            raise SequenceOver
        step = SequenceStep(action=action, url=self._address(), template=pinned[0].template if pinned else "")
        self._stage.emit(Progress(doing=f"move {len(self.steps) + 1} of a sequence: {action}"))
        self.moves += 1
        try:
            with nullcontext() if waits else in_a_hurry():
                await self._stage.perform(action, pinned)
        except (NoAnswer, AppError) as error:
            await self._end_in_trouble((*self.steps, step))
            raise SequenceOver from error
        except ActionError as error:
            if not await self._stage.has_server_trouble():
                raise
            await self._end_in_trouble((*self.steps, step))
            raise SequenceOver from error
        except WriteBlocked as error:
            self.needs_start = True
            raise SequenceOver from error
        is_new_page = isinstance(action, Goto) or (step.url and self.steps and step.url != self.steps[-1].url)
        if is_new_page and not self._has_made(As, OpenMail):  # Else its address alone does not lead there.
            self.last_page_at = len(self.steps)
        await self._go_on_from((step,))

    async def adopt(self, actions: Sequence[Action]) -> None:
        """For actions that other code has just made."""
        if not all(map(may_be_kept, actions)):
            self.needs_start = True
            raise SequenceOver
        if actions:
            self.moves += len(actions)
            await self._go_on_from(tuple(SequenceStep(action=each, url=self._address()) for each in actions))

    async def _go_on_from(self, made: Steps) -> None:
        self.steps = (*self.steps, *made)
        try:
            await self._judge()
        except (ActionError, AppError) as error:
            await self._end_in_trouble(self.steps)
            raise SequenceOver from error
        self.needs_start = len(self.steps) >= MOST_MOVES

    async def play(self, steps: Steps, opens: bool = True, waits: bool = False) -> None:
        """As far as the app allows: a step whose target is gone takes a copy of it, or is left out.

        `opens` begins by opening the first step's page.
        """
        self.reached, waits_left = set(), MOST_WAITS * waits
        users = self._stage.users
        for place, step in enumerate(steps):
            try:
                if opens and not place and users.current != users.first:
                    await self.act(As(user=users.first))
                if opens and not place and not isinstance(step.action, Goto):
                    await self.act(Goto(url=step.url) if step.url else self._stage.home)
                await self._play_step(step, waits_left > 0)
            except ActionError:
                waits_left -= 1

    async def _play_step(self, step: SequenceStep, waits: bool) -> None:
        if not (target := getattr(step.action, "target", None)):
            await self.act(step.action)
            return
        found = await self._driver.find(target)
        if not found and step.url and place_of(step.url) != place_of((await self.look()).url):
            await self.act(Goto(url=step.url))
            found = await self._driver.find(target)
        if len(found) == 1 and found[0].visible and step.template:
            identity = Identity(found[0].id, target, target, step.template)
        elif len(found) == 1 and not step.template:
            identity = replace(await self._driver.identify(found[0].id), target=target)
        elif copy := await self._copy_of(step, target) or next((each.id for each in found), None):
            identity = await self._driver.identify(copy)
        elif waits:
            await self.act(step.action, waits=True)
            return
        else:
            raise ActionError(f"There is no {target}.")
        await self.act(step.action.model_copy(update={"target": identity.target}), [identity], waits)

    async def _copy_of(self, step: SequenceStep, target: Target) -> str | None:
        """The same control in another row, or under another name."""
        anywhere = target.model_copy(update={"within": None, "nth": None})
        guesses = [anywhere] if anywhere != target and (target.name or target.text) else []
        if step.template and "dom" in self._driver.capabilities:
            guesses.append(Target(role=target.role, css=step.template))
        for guess in guesses:
            with suppress(ActionError):
                if shown := [each.id for each in await self._driver.find(guess) if each.visible]:
                    return shown[0]
        return None

    async def _judge(self) -> None:
        route = Flow.model_construct(steps=tuple(step.action for step in self.steps))
        if await self._stage.has_server_trouble():
            raise AppError("The server is in trouble.")
        before, self._view = self._view, await read_view(self._driver, self.patterns)
        reached = await self._observer.reached(self._view, before)
        self.reached.update(reached)
        code = [each for each in reached if kind_of(each) == "code"]
        self.last_code = digest(code) if code else ""
        signals = self._signals.fresh()
        is_same = before and (before.url, before.content) == (self._view.url, self._view.content)
        if is_same and not signals:
            self.steps = (*self.steps[:-1], self.steps[-1].model_copy(update={"had_effect": False}))
        self.has_written |= any(signal.kind == "write" for signal in signals)
        if self._view.is_outside:
            return
        runner = WalkerRunner(self._stage, route, self._done, self._view)
        self._note(await runner.glance(self._walkers), self.steps)
        self._on_reached(reached)
        if self.after_move:
            await self.after_move()

    async def _end_in_trouble(self, steps: Steps) -> None:
        self.needs_start = True
        with suppress(ActionError, AppError):
            route = Flow(steps=tuple(step.action for step in steps))
            self._note(await WalkerRunner(self._stage, route).after_action(), steps)

    def _note(self, findings: list[Finding], steps: Steps) -> None:
        for finding in findings:
            if finding.fingerprint not in self.sightings:
                self.sightings[finding.fingerprint] = Sighting(finding, steps)
                self.on_sighting(self.sightings[finding.fingerprint])

    def _has_made(self, *kinds: type) -> bool:
        return any(isinstance(step.action, kinds) for step in self.steps)

    def _address(self) -> str:
        """Empty where opening the address would not bring this page, as with the answer to a form."""
        if (
            not self._view
            or "addresses" not in self._driver.capabilities
            or not self._view.url.startswith("/")
            or self._view.url.startswith(MAIL_PATH)
            or (has_token(self._view.url) and self._has_made(OpenMail))
        ):
            return ""
        page = self._driver.page_request if isinstance(self._driver, Networked) else None
        return "" if page and page.method != "GET" else self._view.url
