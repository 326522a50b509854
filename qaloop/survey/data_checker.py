"""Offers a move for each data check of each form and list, and makes those moves."""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import ActionError
from qaloop.core.events import NotChecked
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.flow import Flow
from qaloop.core.map import Move
from qaloop.core.steps import Action
from qaloop.core.text import one_line
from qaloop.engine.navigator import Navigator
from qaloop.engine.walker_runner import WalkerRunner
from qaloop.rules.data.browsing import Lister
from qaloop.rules.data.checks import OF_FORMS, OF_LISTS
from qaloop.rules.data.editor import Editor
from qaloop.rules.data.judging import fingerprint_of, judge
from qaloop.rules.data.lasting_routes import LastingRoutes
from qaloop.rules.data.learning import learn, may_keep_records
from qaloop.rules.data.probe import Probe, Steps
from qaloop.rules.data.protocol import DataCheck, InferredRule, NotUnderstood
from qaloop.screens.lists import row_count
from qaloop.screens.places import place_of
from qaloop.screens.records.forms import RecordForm, read_forms
from qaloop.screens.records.lists import RecordList, read_lists
from qaloop.screens.spots import FIELDS
from qaloop.screens.view import View, digest
from qaloop.survey.context import SurveyContext
from qaloop.tracker.map import Offer
from qaloop.walkers.registry import quick_walkers

LONGEST_ROUTE = 15
MOST_ALIKE = 3
"""Of forms with the same fields at different places."""
RANK_OF_A_CHECK = 3
RANK_OF_THE_PLAINEST = 24
"""Faults go with kinds of field and ways to arrange a list, so the most varied are checked sooner."""
MOST_JUDGED = 2
"""Of one cause in a round: so many are found, or so many fool the check in one form or list."""
OWN_RECORDS = ("pear", "apple", "quince", "fig")
"""Endings of the names with which an empty list is filled. They are out of order."""


class DataChecker:
    def __init__(self, context: SurveyContext, navigator: Navigator) -> None:
        self._context, self._stage = context, context.stage
        self.probe = Probe(context.stage, navigator, self._note_errors)
        config = context.stage.project.config
        self._is_wanted, self._silenced = config.survey.data_checks, config.walkers.silenced
        self._routes = LastingRoutes(context.stage.sandbox.url)
        self._offered: set[str] = set()
        self._editors: dict[str, Editor | NotUnderstood] = {}
        self._listers: dict[str, Lister] = {}
        self._found: Counter[Fingerprint] = Counter()
        self._errors: list[Finding] = []

    @property
    def _may_run(self) -> bool:
        return self._is_wanted and not self._context.why_not_unattended

    async def offer(
        self, view: View, route: Flow, screen: str, distance: float, was_sent: bool = False
    ) -> None:
        """For the screen on show. `was_sent`: sending a form has led to it."""
        if not self._may_run or route.condition != DESKTOP:
            return
        self._routes.note_links(view, route)
        fields = [spot.node for spot in view.spots if spot.node.role in FIELDS]
        is_filled = any(each.value for each in fields if each.role == "textbox")
        seen = f"{view.identity().key} {min(row_count(view), 2)} {is_filled} {was_sent}"
        if seen in self._offered or len(route.steps) > LONGEST_ROUTE:
            return
        self._offered.add(seen)
        where = {"screen": screen, "route": self._routes.of(route), "distance": distance}
        try:
            # A form that still holds what was just sent is the same one, refused.
            forms = await read_forms(self._stage.driver) if fields and not (was_sent and is_filled) else []
            lists = await read_lists(self._stage.driver)
        except ActionError as error:
            self._stage.emit(NotChecked(url=view.url, walker="data checks", reason=str(error)))
            return
        kept = sorted(filter(may_keep_records, forms), key=lambda form: -form.variety)
        for earlier, form in enumerate(kept):
            # A page of settings with twenty forms must not stand before the rest of the app.
            self._offer_form(form, view, **where | {"distance": distance + RANK_OF_A_CHECK * earlier})
        for records in lists:
            self._offer_list(records, view.place, view.url, **where)

    async def make(self, move: Move, file: Callable[[Sequence[Finding]], Awaitable[None]]) -> str:
        """Gives the reason, if the form or list is not understood."""
        if not self._may_run or move.check in self._silenced:
            return ""  # An earlier night offered it.
        rules: list[InferredRule] = []
        reason = ""
        try:
            async for rule in self._infer(move):
                rules.append(rule)
        except NotUnderstood as error:
            reason = str(error)
        except ActionError as error:
            reason = f"A step could not be made. {error}"
        finally:
            self._report_gaps(move)
        errors, self._errors = self._errors, []
        await file(errors)
        missed: Counter[Fingerprint] = Counter()
        for rule in rules:
            fingerprint = fingerprint_of(move.check, rule)
            if max(self._found[fingerprint], missed[fingerprint]) < MOST_JUDGED:
                self.probe.start_afresh()
                finding = await judge(self._stage, move.check, rule)
                (self._found if finding else missed)[fingerprint] += 1
                await file([finding] if finding else [])
        return reason

    def _report_gaps(self, move: Move) -> None:
        url = move.label.rpartition(" at ")[2]  # As in: the list at /orders
        for gap in dict.fromkeys(self.probe.gaps):
            self._stage.emit(NotChecked(url=url, walker=move.check, reason=one_line(gap, 500)))
        self.probe.gaps.clear()

    async def _infer(self, move: Move) -> AsyncIterator[InferredRule]:
        route = tuple(step for step in move.route.steps if isinstance(step, Action))
        for of_forms in (each for each in OF_FORMS if each.name == move.check):
            async for rule in of_forms.infer(await self._editor_of(move, route)):
                yield rule
        for of_lists in (each for each in OF_LISTS if each.name == move.check):
            lister = self._listers.setdefault(move.subject, Lister(self.probe, route, move.control))
            async for rule in of_lists.infer(lister):
                yield rule

    async def _editor_of(self, move: Move, route: Steps) -> Editor:
        if move.subject not in self._editors:
            try:
                self._editors[move.subject] = editor = await learn(self.probe, route, move.control)
            except (NotUnderstood, ActionError) as error:
                self._editors[move.subject] = NotUnderstood(str(error))
            else:
                with self.probe.trying("Filling its empty list"):
                    await self._fill_its_list(editor, move)
        if isinstance(known := self._editors[move.subject], NotUnderstood):
            raise known
        return known

    async def _fill_its_list(self, editor: Editor, move: Move) -> None:
        """A list that the seed leaves empty would never be checked."""
        if not (
            editor.creates
            and editor.name
            and editor.ways.listing
            and await editor.follow(editor.ways.listing, {})
        ):
            return
        mark = editor.record_name({})
        if not (records := await self.probe.list_of(text=mark)) or len(records.rows) > 2:
            return
        steps: Steps = ()
        for ending in OWN_RECORDS:
            steps += editor.steps_to_save({editor.name: f"{mark}{ending}"})
        await self.probe.go(steps := (*steps, *editor.way(editor.ways.listing, {})))
        if records := await self.probe.list_of(records.selector):
            url = await self._stage.driver.location()
            self._offer_list(
                records,
                f"{place_of(url)} filled",
                url,
                screen=move.screen,
                route=Flow(steps=steps),
                distance=move.distance,
            )

    def _offer_form(self, form: RecordForm, view: View, **fields: Any) -> None:
        """One that is on many pages is known by its action. One that adds differs from one that edits."""
        words = [each for each in form.fields if each.kind == "text" and not each.hint.type]
        likeness = f"{form.key} {any(each.value for each in words[:1])}"
        patterns = self._context.tracker.map.moves.places()
        place = place_of(form.action, patterns) if form.action.startswith("/") else view.place
        self._offer(
            OF_FORMS,
            f"{place} {likeness}",
            likeness,
            form.variety,
            label=f"{form} at {view.url}",
            control=form.key,
            **fields,
        )

    def _offer_list(self, records: RecordList, place: str, url: str, **fields: Any) -> None:
        """One with no search, no order and no controls promises nothing that could be checked."""
        has_controls = any(row.controls for row in records.rows) or any(
            each.sorter for each in records.columns
        )
        if len(records.rows) > 1 and (has_controls or records.search or records.role == "row"):
            likeness = f"{records.selector} {[each.heading for each in records.columns]}"
            self._offer(
                OF_LISTS,
                f"{place} {records.selector}",
                likeness,
                records.variety,
                label=f"{records} at {url}",
                control=records.selector,
                **fields,
            )

    def _offer(
        self, checks: Sequence[DataCheck[Any]], subject: str, likeness: str, variety: int, **fields: Any
    ) -> None:
        rank = RANK_OF_THE_PLAINEST // variety + round(fields["distance"]) + len(fields["route"].steps)
        moves = [
            Move(
                key=digest([check.name, subject]),
                kind="check",
                queue="data",
                check=check.name,
                subject=digest([subject]),
                likeness=f"{check.name} {likeness}",
                rank=rank + RANK_OF_A_CHECK * turn,
                **fields,
            )
            for turn, check in enumerate(checks)
            if check.name not in self._silenced
        ]
        self._context.tracker.map.moves.offer(
            [Offer(move, MOST_ALIKE) for move in moves], self._context.night
        )

    async def _note_errors(self, route: Flow) -> None:
        runner = WalkerRunner(self._stage, route)
        self._errors += await runner.after_action() or await runner.glance(quick_walkers(self._stage.project))
