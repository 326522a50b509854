"""Sends each form in the ways that a tester would. Nothing need be learned first: the other commit judges."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from qaloop.core.errors import ActionError
from qaloop.core.sequences import SequenceStep, Steps
from qaloop.core.steps import Action
from qaloop.diff.screen_queue import ScreenQueue
from qaloop.diff.sides import Side
from qaloop.rules.data.editor import Editor
from qaloop.rules.data.entries import Entries, entering, is_within_limits
from qaloop.rules.data.learning import may_keep_records
from qaloop.rules.data.probe import Probe
from qaloop.screens.records.forms import RecordForm, read_forms
from qaloop.screens.values import AWKWARD_TEXT
from qaloop.survey.data_checker import MOST_ALIKE

MOVES_AT_A_TIME = 15
"""Between two clean starts. After a difference in the data, the rest of them show nothing."""
STEPS_A_SCREEN = 6
"""A trial that is this much shorter goes as soon as one of the screen before."""
MOST_FIELDS, MOST_BUTTONS = 12, 4
COMMON_LETTER = "a"
"""A search for it finds more than a page holds."""

Trial = tuple[Action, ...]


class FormTrials:
    def __init__(self, head: Side, probe: Probe) -> None:
        self.screens = ScreenQueue()
        self._player, self._driver, self._probe = head.player, head.stage.driver, probe
        self._ranks: dict[Steps, int] = {}
        """Of the trials that wait."""
        self._turn = 0
        self._known: set[tuple[str, str, bool]] = set()
        self._alike: Counter[tuple[str, bool]] = Counter()

    @property
    def has_work(self) -> bool:
        return bool(self._ranks or self.screens)

    async def play_some(self) -> None:
        player = self._player
        await player.start()
        while self.has_work and len(player.steps) < MOVES_AT_A_TIME:
            trial = min(self._ranks, key=self._ranks.__getitem__, default=())
            if trial and (self._ranks[trial] <= self._turn or not self.screens):
                del self._ranks[trial]
                await player.play(trial)
                continue
            await player.play(route := self.screens.take())
            with suppress(ActionError):
                place = (await player.look()).place
                for form in await read_forms(self._driver):
                    self._note(form, route, place)
            self._turn += STEPS_A_SCREEN

    def _note(self, form: RecordForm, route: Steps, place: str) -> None:
        is_filled = any(each.value for each in form.fields if each.kind == "text")
        key, likeness = (form.action or place, form.key, is_filled), (form.key, is_filled)
        if key in self._known or self._alike[likeness] >= MOST_ALIKE:
            return
        self._known.add(key)
        self._alike[likeness] += 1
        editor = Editor(self._probe, (), form, next(iter(form.buttons), None), "")
        is_an_editor = is_filled and may_keep_records(form)
        for trial in _of_a_record(editor, is_filled) if may_keep_records(form) else _of_a_search(editor):
            made = (SequenceStep(action=each) for each in trial)
            steps = (*route, *made, *(route if is_an_editor else ()))  # To see what it has stored.
            self._ranks[steps] = self._turn + len(steps) + STEPS_A_SCREEN * (self._alike[likeness] - 1)


def _of_a_search(editor: Editor) -> Iterator[Trial]:
    for field in [each for each in editor.usable if each.kind == "text"][:1]:
        yield entering(field, COMMON_LETTER), replace(editor, button=None).sending()


def _of_a_record(editor: Editor, is_filled: bool) -> Iterator[Trial]:
    fields = [each for each in editor.usable if each.kind != "file"][:MOST_FIELDS]
    words = [each for each in fields if editor.shape_of(each) == "words"]
    numbers = [each for each in fields if editor.shape_of(each) == "number"]
    empty = [each for each in fields if each.kind != "tick" and each.is_empty(each.value)]
    required = [each for each in fields if each.hint.is_required]
    needed = editor.plain_values(each for each in empty if each in required or not (required or is_filled))
    ticks = [
        each for each in editor.form.fields if each.kind == "tick" and each.is_usable and not each.is_in_row
    ]
    optional = [each for each in fields if each.kind == "text" and each not in (*required, *words[:1])]
    bar = [each for each in editor.form.buttons if editor.button and each.bar == editor.button.bar]

    odd: Entries = {each: AWKWARD_TEXT[: each.hint.length or None] for each in words}
    odd |= {each: "-3" for each in numbers if is_within_limits(each, -3)}
    nameless: Entries = editor.plain_values(ticks[:MOST_FIELDS])  # A refusal shows what the form keeps.
    nameless |= dict.fromkeys(words[:1], "")
    cleared: Entries = dict.fromkeys(optional, "")
    cleared |= dict.fromkeys(numbers, "0")
    entries = [editor.plain_values(fields), odd, nameless]
    if is_filled:
        entries = [{}, *entries, cleared]
    ways = [(editor, each) for each in entries]
    ways += [(replace(editor, button=each), {}) for each in (*bar[1:MOST_BUTTONS], None)]
    for number, (sender, entered) in enumerate(ways):
        # Each has a name of its own, or all but the first would be refused as a duplicate.
        names = {each: f"{needed[each]}{number}" for each in words if each in needed}
        if sender.button or any(each.kind == "text" for each in sender.form.fields):
            yield sender.saving(needed | names | entered)
