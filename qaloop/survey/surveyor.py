"""Makes one move at a time, and files what the walkers find."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import (
    ActionError,
    AppError,
    BrowserError,
    CannotRun,
    Covered,
    NoAnswer,
    UnsafeAction,
    WriteBlocked,
)
from qaloop.core.events import Notice, Progress
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.flow import Flow
from qaloop.core.map import Move, MoveOutcome
from qaloop.core.sequences import Steps, steps_of
from qaloop.core.steps import As, Click, OpenMail
from qaloop.core.text import one_line
from qaloop.engine.error_pages import is_sound
from qaloop.engine.navigator import Navigator
from qaloop.screens.places import place_of
from qaloop.screens.view import View, read_view
from qaloop.survey import actions
from qaloop.survey.context import SurveyContext
from qaloop.survey.data_checker import DataChecker
from qaloop.survey.form_sender import FormSender
from qaloop.survey.users import user_moves
from qaloop.survey.users.arrival import Arrival
from qaloop.survey.users.user_moves import UserMoves
from qaloop.survey.walks import Walks
from qaloop.walkers.behaviour import forbidden
from qaloop.walkers.behaviour.dead_control import is_meant_to_act
from qaloop.walkers.lost_login import may_end_the_login

STEPS_OF_A_PROOF = 10


class Surveyor:
    def __init__(self, context: SurveyContext, is_for_everyone: bool = True) -> None:
        """Unless it is for everyone, it is the first user alone, and reads no mail."""
        stage, self._map = context.stage, context.tracker.map
        self._stage, self._driver = stage, stage.driver
        self._mapper, self._filer = context.mapper, context.filer
        self._corpus, self._observer = context.corpus, context.observer
        self._navigator = Navigator(stage)
        self._walks = Walks(stage, self._navigator, self._map, context.night)
        self._forms = FormSender(stage.driver, self._navigator, context.rng)
        self._data = DataChecker(context, self._navigator)
        self._users = UserMoves(context, self._navigator, self._walks, self._forms, is_for_everyone)
        self._proofs = 0
        self._filed: set[tuple[Fingerprint, str]] = set()
        self._dropped: list[Finding] = []
        self._screen: str | None = None
        self._has_navigated = self._has_titles = False
        self.on_route: Callable[[Steps], None] = lambda _: None
        """Is told of each route that had an effect, whether or not the corpus keeps it."""

    @property
    def standing_at(self) -> str | None:
        return self._screen if self._navigator.route else None

    async def begin(self) -> None:
        await self._navigator.go(route := Flow(steps=(self._stage.home,)))
        if self._stage.is_slow_to_load:  # A first load is slow in many an app that is quick once it is warm.
            await self._navigator.leave()
            await self._navigator.go(route)
        if page := self._stage.error_page:
            if (status := page.status or 0) < 500:
                raise AppError(
                    f"{self._stage.sandbox.url} answers {status}. Set app.url to the app's first page."
                )
            await self._file(await self._walks.run_quick(route))
            return
        self._has_titles = bool((view := await self._view()).tree.name)
        findings = await self._arrive(None, None, view)
        self._mapper.offer_named(self._screen or "", route)
        self._walks.offer_app_wide(self._screen or "", route)
        self._users.begin(self._screen or "")
        await self._file(findings)

    async def make(self, move: Move) -> int:
        """Gives the work that it took besides its route, in steps."""
        self._proofs, earlier = 0, self._data.probe.moves
        self._stage.emit(
            Progress(doing=f"surveying {move.url or move.label}", condition=move.route.condition)
        )
        outcome: MoveOutcome = "done"
        findings: list[Finding] = []
        cause = ""
        try:
            if move.is_unsafe and not self._stage.can_undo:
                outcome = "unsafe"
            elif move.kind == "check":
                cause = await self._data.make(move, self._file)
            elif move.kind in user_moves.KINDS:
                findings += await self._users.make(move)
            else:
                await self._with_a_second_chance(move, findings)
        except UnsafeAction:
            outcome = "unsafe"
            self._navigator.start_afresh()
        except (ActionError, WriteBlocked) as error:
            outcome, cause = "blocked" if isinstance(error, WriteBlocked) else "failed", str(error)
            self._navigator.start_afresh()
        except (AppError, BrowserError) as error:
            outcome, cause = "failed", str(error)
            self._navigator.start_afresh()
            # If even a desktop's clean start fails, the app is broken, and that ends the round.
            await self._stage.clean_start(DESKTOP)
            if not findings:
                self._stage.emit(Notice(text=f"A move could not be made. {one_line(str(error), 300)}"))
        if move.is_unsafe and outcome == "done":
            self._navigator.start_afresh()
        await self._file(findings)
        self._map.moves.finish(move, outcome, one_line(cause, 300))
        await self._observer.reached(None)  # What walkers and replays ran is no move's doing.
        return self._data.probe.moves - earlier + STEPS_OF_A_PROOF * self._proofs

    def step_aside(self) -> None:
        """Call it before other code uses the app."""
        self._navigator.start_afresh()

    async def end(self) -> None:
        """A finding may have been dropped only because the machine was busy just then."""
        await self._filer.file(self._dropped)

    async def _with_a_second_chance(self, move: Move, findings: list[Finding]) -> None:
        """An earlier move may have ended the login, changed data or stopped the app, without any sign."""
        try:
            await self._make_and_check(move, findings)
        except (ActionError, AppError) as error:
            if self._navigator.is_fresh or isinstance(error, Covered | NoAnswer):
                raise
            self._navigator.start_afresh()
            await self._make_and_check(move, findings)

    async def _make_and_check(self, move: Move, findings: list[Finding]) -> None:
        """Adds to `findings` even if it raises: an action that kills the server breaks off."""
        if move.kind in ("walk", "strain"):
            findings += await self._walks.make(move)
            return
        self._has_navigated = False
        self._users.before_move()
        try:
            seen = await self._make(move)
        except (ActionError, AppError):
            with suppress(CannotRun):
                findings += await self._walks.after_action()
            raise
        if harm := await self._walks.after_action():
            findings += harm  # Whatever else looks wrong comes of that.
            self._navigator.start_afresh()
            return
        findings += seen
        if self._has_navigated and (route := self._navigator.attempted) and self._must_keep_login(move):
            with suppress(ActionError):
                findings += await self._walks.ask_if_logged_out(route)

    def _must_keep_login(self, move: Move) -> bool:
        """A write may rightly end it, as a new password does."""
        if not self._stage.login or move.kind == "fill" or move.is_unsafe or self._navigator.has_written:
            return False
        name = move.label.partition('"')[2]  # As in: the link "Orders"
        return not may_end_the_login(name, move.url)

    async def _make(self, move: Move) -> list[Finding]:
        if move.kind == "open":
            self._has_navigated = bool(move.url)
            return await self._open(move)
        if move.kind == "follow":
            await self._users.follow(move)
            return await self._arrive(move, None)
        await self._navigator.go(move.route)
        before, signals = await self._view(), len(self._driver.signals)
        await self._navigator.remember(before)
        if move.kind == "fill":
            return await self._fill(move, before) + await self._if_forbidden(move, signals)
        control, identity = await actions.operate(
            self._navigator, self._driver, move, before, self._stage.can_undo
        )
        after = await self._view()
        self._has_navigated = after.url != before.url
        # A drawer that slides in or out changes nothing in the tree but where its parts lie.
        # On a phone, a link to "#" that opens nothing is most likely a menu that waits for a hover.
        ignored = "#" if move.route.device else ""
        looks = [(each.url.rstrip(ignored), each.content, each.features) for each in (before, after)]
        if looks[0] != looks[1] or len(self._driver.signals) != signals:
            return await self._arrive(move, before, after) + await self._if_forbidden(move, signals)
        if move.kind == "operate" and is_meant_to_act(control):
            return await self._walks.ask_if_dead(move.route, identity)
        return (
            await self._walks.run_quick(self._navigator.route or move.route) if move.kind == "operate" else []
        )

    async def _fill(self, move: Move, before: View) -> list[Finding]:
        form, filled = await actions.fill(self._navigator, self._driver, move, before, self._stage.can_undo)
        findings = await self._arrive(move, before)
        if self._stage.can_undo and not move.is_awkward:
            try:
                if await self._forms.correct(form, before, filled):
                    findings += await self._arrive(move, before)
            except ActionError:  # The form was sent, and that was the move.
                findings += await self._walks.after_action()
                self._navigator.start_afresh()
        return findings

    async def _open(self, move: Move) -> list[Finding]:
        await actions.open_link(self._navigator, move)
        view, before = await self._view(), None
        status = page.status if (page := self._stage.error_page) else None
        is_diverted = bool(move.url) and place_of(view.url) != place_of(move.url)
        if (is_diverted or status in (401, 403)) and not self._navigator.is_fresh:
            raise ActionError("The login may have ended.")
        # A single-page app may know a page that its server does not. A script may show a part in a dialog.
        is_part_of_a_page = self._has_titles and not (view.tree.name or status) and _is_a_page(view)
        if (status == 404 or is_part_of_a_page) and move.control and not move.link:
            await self._navigator.go(move.route)
            source = await self._view()
            await actions.operate(self._navigator, self._driver, move, source, self._stage.can_undo)
            view, before = await self._view(), source if is_part_of_a_page else None
        if status == forbidden.FORBIDDEN and move.control and self._stage.login:
            await self._navigator.go(move.route)
            return await self._walks.ask_if_forbidden(move.route, await actions.link_of(move, self._driver))
        # The walk of the screen with the link tells of a broken one.
        findings = [] if self._stage.error_page else await self._arrive(move, before, view)
        if is_diverted:
            self._navigator.start_afresh()
        return findings

    async def _if_forbidden(self, move: Move, earlier_signals: int) -> list[Finding]:
        """A wrong password, or an awkward value, may rightly be refused."""
        route, is_fair = (
            self._navigator.route,
            not (move.kind == "fill" and (move.is_unsafe or move.is_awkward)),
        )
        is_refused = self._stage.login and forbidden.refusal_among(self._driver.signals[earlier_signals:])
        if not (is_fair and is_refused and route and isinstance(last := route.steps[-1], Click)):
            return []
        return await self._walks.ask_if_forbidden(
            route.model_copy(update={"steps": route.steps[:-1]}), last.target
        )

    async def _arrive(self, by: Move | None, before: View | None, view: View | None = None) -> list[Finding]:
        view, route = view or await self._view(), self._navigator.route
        assert route is not None
        is_a_screen = (
            is_sound(self._stage.error_page) and not view.is_outside and (_is_a_page(view) or not by)
        )
        if is_a_screen and by and self._users.has_logged_out(by, view):
            self._mapper.note_for_walk(view, route)
        elif is_a_screen:
            await self._navigator.remember(view)
            has_changed_things = await self._navigator.has_changed_things()
            self._screen = self._mapper.note(view, route, has_changed_things, by, before)
            distance, was_sent = (by.distance, by.kind == "fill") if by else (0, False)
            if not any(isinstance(step, As | OpenMail) for step in route.steps):
                await self._data.offer(view, route, self._screen, distance, was_sent)
            await self._users.offer(Arrival(view, route, self._screen, by, has_changed_things))
        if route.condition == DESKTOP and self._stage.can_undo:
            self.on_route(steps_of(route))
            self._corpus.offer(steps_of(route), await self._observer.reached(view, before))
        return await self._walks.run_quick(route, view)

    async def _file(self, findings: Sequence[Finding]) -> None:
        """Each fault once for each address."""
        new = []
        for finding in findings:
            if (finding.fingerprint, finding.url) not in self._filed:
                self._filed.add((finding.fingerprint, finding.url))
                new.append(finding)
        filings = await self._filer.file(new)
        for finding, filing in zip(new, filings, strict=True):
            if filing.was_replayed:
                self._navigator.start_afresh()
                self._dropped += [finding] if filing.result == "dropped" else []
        self._proofs += sum(filing.was_replayed for filing in filings)

    async def _view(self) -> View:
        return await read_view(self._driver, self._map.moves.places())


def _is_a_page(view: View) -> bool:
    """Rather than plain text or JSON."""
    return bool(view.tree.name) or any(spot.is_control or spot.node.role == "heading" for spot in view.spots)
