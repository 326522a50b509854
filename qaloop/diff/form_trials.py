"""Sends each form in the ways that a tester would. Nothing need be learned first: the other commit judges."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from qaloop.core.errors import ActionError
from qaloop.core.sequences import SequenceStep, Steps
from qaloop.core.steps import Action, Click, Goto, Press, Reload
from qaloop.diff.screen_queue import ScreenQueue
from qaloop.diff.sides import Side
from qaloop.rules.data.editor import Editor
from qaloop.rules.data.entries import Entries, entering, is_within_limits
from qaloop.rules.data.learning import may_keep_records
from qaloop.rules.data.probe import Probe
from qaloop.screens.records.forms import Field, RecordForm, read_forms
from qaloop.screens.values import AWKWARD_TEXT
from qaloop.screens.view import View
from qaloop.survey.data_checker import MOST_ALIKE

MOVES_AT_A_TIME = 15
"""Between two clean starts. After a difference in the data, the rest of them show nothing."""
RANK_OF_A_SCREEN = 3
"""Short trials go first, and each later screen adds this much to the rank of its trials."""
RANK_OF_A_COPY = 24
"""The same form at another place is mostly a part of the frame."""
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
        self._rank_of_next_screen = 0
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
            if trial and (self._ranks[trial] <= self._rank_of_next_screen or not self.screens):
                del self._ranks[trial]
                is_open = (
                    isinstance(trial[0].action, Goto)
                    and player.steps[-1:]
                    and player.steps[-1].action == trial[0].action
                )
                await (player.play(trial[1:], opens=False) if is_open else player.play(trial))
            elif player.has_written:  # The next screen may be gone, and its forms would never be tried.
                return
            else:
                await self._read(self.screens.take())

    async def _read(self, route: Steps) -> None:
        await self._player.play(route)
        with suppress(ActionError):
            view = await self._player.look()
            for form in await read_forms(self._driver):
                self._queue_trials(form, route, view)
        self._rank_of_next_screen += RANK_OF_A_SCREEN

    def _queue_trials(self, form: RecordForm, route: Steps, view: View) -> None:
        texts = [each for each in form.fields if each.kind == "text"]
        is_filled = any(each.value for each in texts) or not texts
        key, likeness = (form.action or view.place, form.key, is_filled), (form.key, is_filled)
        if key in self._known or (copies := self._alike[likeness]) >= MOST_ALIKE:
            return
        self._known.add(key)
        self._alike[likeness] += 1
        editor, looking = Editor(self._probe, (), form, next(iter(form.buttons), None), ""), Steps()
        if may_keep_records(form) or not (texts or form.is_search):
            trials = _of_a_record(editor, is_filled)
            if is_filled:  # To see what it has stored. Another fragment alone loads nothing.
                looking = (SequenceStep(action=Reload()), *route) if "#" in view.url else route
        else:
            trials = _of_a_search(editor)
        for trial in trials:
            steps = (*route, *(SequenceStep(action=each) for each in trial), *looking)
            self._ranks[steps] = self._rank_of_next_screen + len(steps) // 2 + RANK_OF_A_COPY * copies


def _of_a_search(editor: Editor) -> Iterator[Trial]:
    for field in _one_line_texts(editor)[:1]:
        yield entering(field, COMMON_LETTER), Press(key="Enter", target=field.target)


def _of_a_record(editor: Editor, is_filled: bool) -> Iterator[Trial]:
    fields = [each for each in editor.usable if each.kind != "file"][:MOST_FIELDS]
    entries = [editor.plain_values(fields), _odd(editor, fields), _nameless(editor, fields)]
    entries += [{}, _cleared(editor, fields)] if is_filled else []
    if len(words := _words(editor, fields)) > 1 and not is_filled:  # An empty field may hide its type.
        entries.append(dict.fromkeys([*words, *_numbers(editor, fields)], "-3"))
    bar = [each for each in editor.form.buttons if editor.button and each.bar == editor.button.bar]
    sendings: list[Action] = [editor.sending(each) for each in bar[:MOST_BUTTONS]]
    sendings += [Press(key="Enter", target=each.target) for each in _one_line_texts(editor)[:1]]
    ways = [(each, usual) for each in entries for usual in sendings[:1]]
    ways += [({}, each) for each in sendings[1:]]
    for number, (entered, sending) in enumerate(ways):
        entered = _needed(editor, fields, is_filled, number) | entered
        if isinstance(sending, Click) and any(editor.shape_of(each) == "date" for each in entered):
            sending = Press(key="Enter", target=sending.target)  # A calendar may have opened over it.
        yield *editor.steps_to_fill(entered), sending


def _needed(editor: Editor, fields: list[Field], is_filled: bool, number: int) -> Entries:
    """Its texts end in `number`, or all trials but the first would be refused as duplicates."""
    empty = [each for each in fields if each.kind != "tick" and each.is_empty(each.value)]
    says_what_it_needs = is_filled or any(each.hint.is_required for each in fields)
    needed = editor.plain_values(each for each in empty if each.hint.is_required or not says_what_it_needs)
    return needed | {each: f"{needed[each]}{number}" for each in _words(editor, fields) if each in needed}


def _odd(editor: Editor, fields: list[Field]) -> Entries:
    odd: Entries = {each: AWKWARD_TEXT[: each.hint.length or None] for each in _words(editor, fields)}
    return odd | {each: "-3" for each in _numbers(editor, fields) if is_within_limits(each, -3)}


def _nameless(editor: Editor, fields: list[Field]) -> Entries:
    """Most likely refused, which shows what the form keeps. So even ticks that remove something are set."""
    ticks = [each for each in editor.form.fields if each.kind == "tick" and each.is_usable]
    entries = editor.plain_values([each for each in ticks if not each.is_in_row][:MOST_FIELDS])
    return entries | dict.fromkeys(_words(editor, fields)[:1], "")


def _cleared(editor: Editor, fields: list[Field]) -> Entries:
    kept = [*_words(editor, fields)[:1], *(each for each in fields if each.hint.is_required)]
    cleared: Entries = {each: "" for each in fields if each.kind == "text" and each not in kept}
    return cleared | dict.fromkeys(_numbers(editor, fields), "0")


def _words(editor: Editor, fields: list[Field]) -> list[Field]:
    return [each for each in fields if editor.shape_of(each) == "words"]


def _numbers(editor: Editor, fields: list[Field]) -> list[Field]:
    return [each for each in fields if editor.shape_of(each) == "number"]


def _one_line_texts(editor: Editor) -> list[Field]:
    return [each for each in editor.usable if each.kind == "text" and not each.is_long]
