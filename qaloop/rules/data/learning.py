"""Finds out what a form needs to be accepted, by sending it with marked values."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random

from qaloop.core.errors import ActionError
from qaloop.core.polling import Poll
from qaloop.core.steps import Click, DoubleClick, Goto, Hover, Select
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.rules.data.editor import Answer, Editor
from qaloop.rules.data.locating import Locator
from qaloop.rules.data.probe import Crashed, Page, Probe, Steps, loading
from qaloop.rules.data.protocol import NotUnderstood
from qaloop.screens.corrections import corrections_for
from qaloop.screens.records.forms import Field, RecordForm, Value
from qaloop.screens.values import is_for_searching, is_made_up
from qaloop.screens.words import destroys

MOST_TRIES = 8
MOST_MARKED = 8
MOST_OF_A_LOGIN = 3
LONGEST_TAIL = 3
MOST_PICKERS = 4
OPTIONS_SECONDS = 3
"""A picker may ask the server for its options."""


def may_keep_records(form: RecordForm) -> bool:
    """False for a search, a login, and the ticks of a list."""
    typed = [each for each in form.fields if each.kind == "text" and each.is_usable]
    is_a_search = form.is_search or all(is_for_searching(each.label, each.hint) for each in typed)
    is_a_login = len(form.fields) <= MOST_OF_A_LOGIN and any(each.kind == "secret" for each in form.fields)
    return not (is_a_search or is_a_login)


async def learn(probe: Probe, route: Steps, key: str) -> Editor:
    """Raises `NotUnderstood` unless the app accepts the form."""
    tails = await _follow(probe, route)
    if not (form := next((each for each in await probe.forms() if each.key == key), None)):
        raise NotUnderstood("It was no longer there.")
    try:
        return await _get_accepted(probe, route, form, tails)
    except NotUnderstood:
        # The choices become part of the way to the form, so each check finds them made.
        if not (picks := await _pick_in_each(probe, route, form.pickers[:MOST_PICKERS])):
            raise
        await probe.go(route := (*route, *picks))
        return await _get_accepted(probe, route, form.among(await probe.forms()) or form, tails)


async def _pick_in_each(probe: Probe, route: Steps, pickers: Sequence[Target]) -> Steps:
    picks: Steps = ()
    for picker in pickers:
        with suppress(ActionError):
            await probe.go((*route, *picks))
            known = set(_options_on(await probe.look()))
            await probe.then(Click(target=picker))
            for _, name in (await _new_options(probe, known))[:1]:
                await probe.go((*route, *picks, pick := Select(target=picker, option=name)))
                picks += (pick,)
    return picks


async def _new_options(probe: Probe, known: set[tuple[str | None, str]]) -> list[tuple[str | None, str]]:
    poll = Poll(OPTIONS_SECONDS, every=0.2)
    while True:
        new = [each for each in _options_on(await probe.look()) if each not in known]
        if new or not await poll.again():
            return new


def _options_on(page: Page) -> list[tuple[str | None, str]]:
    options = (node for node in page.tree.walk() if node.role == "option" and "disabled" not in node.states)
    return [
        (node.ref, node.name) for node in options if re.search(r"\w", node.name) and not destroys(node.name)
    ]


async def _get_accepted(probe: Probe, route: Steps, form: RecordForm, tails: list[Steps]) -> Editor:
    url, refusal = await probe.stage.driver.location(), ""
    attempt = _Attempt(Editor(probe, route, form, next(iter(form.buttons), None), url))
    for _ in range(MOST_TRIES):
        try:
            answer = await attempt.editor.save(attempt.entries)
        except Crashed as error:
            raise NotUnderstood("The server failed when it was sent.") from error
        if answer.has_written and not _complains(answer):
            editor = await Locator(attempt.as_accepted(answer), answer.entries).locate(tails)
            # In any language: a form that still holds what shows nowhere else was refused.
            if editor.name or not (answer.keeps_a_mark and answer.objections):
                return editor
        refusal = " ".join(answer.objections.values()).strip()
        if not attempt.mend(answer):
            break
    raise NotUnderstood(
        f'It was refused: "{one_line(refusal, 120)}"' if refusal else "Sending it stored nothing."
    )


async def _follow(probe: Probe, route: Steps) -> list[Steps]:
    """Gives the ways that may open the form again: a page of the route, loaded anew, and the clicks since."""
    probe.start_afresh()
    tails = []
    for length in range(1, len(route) + 1):
        await probe.go(route[:length])
        rest = route[length:]
        if len(rest) <= LONGEST_TAIL and all(isinstance(step, Click | DoubleClick | Hover) for step in rest):
            tails.append((*loading(await probe.stage.driver.location()), *rest))
    return [tail for tail in dict.fromkeys(reversed(tails)) if isinstance(tail[0], Goto)]


def _complains(answer: Answer) -> bool:
    """A form that has been emptied for the next record may say at once what it lacks."""
    is_emptied = answer.form and not any(each.value for each in answer.form.fields if each.kind == "text")
    return bool(answer.complaints) and not (
        is_emptied and answer.is_by_script and "" not in answer.complaints
    )


class _Attempt:
    """The entries to try next: at first, a mark in each field for words, and whatever is required."""

    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self._marked = [each for each in editor.usable if editor.shape_of(each) == "words"][:MOST_MARKED]
        self._empty = [
            each for each in editor.usable if each.is_empty(each.value) and each.kind not in ("tick", "file")
        ]
        self._demanded = [each for each in self._empty if each.hint.is_required]
        self._tried: defaultdict[Field, list[Value]] = defaultdict(list)
        self._objections: Mapping[str, str] = {}
        self.entries = editor.plain_values([*self._marked, *self._demanded])

    def as_accepted(self, answer: Answer) -> Editor:
        samples = {each.key: value for each, value in answer.entries.items()}
        needed = {each: value for each, value in answer.entries.items() if each in self._demanded}
        return replace(self.editor, samples=samples, needed=needed, accepted=answer)

    def mend(self, answer: Answer) -> bool:
        """False if there is nothing left to change."""
        editor, self.entries = self.editor, answer.entries
        is_as_before, self._objections = answer.objections == self._objections, answer.objections
        if is_as_before and answer.objections and self._with_one_mark():
            return True
        changes = {
            each: value for each in editor.usable if (value := self._correction(each, answer)) is not None
        }
        if changes := changes or editor.plain_values(
            each for each in self._empty if each not in self.entries
        ):
            self._demanded += [each for each in changes if each in self._empty]
            self.entries = self.entries | changes
            return True
        if editor.button and not answer.has_written:
            later = editor.form.buttons[editor.form.buttons.index(editor.button) + 1 :]
            self.editor = replace(editor, button=next(iter(later), None))
            return True
        return self._with_one_mark()

    def _with_one_mark(self) -> bool:
        """Begins again, since a mark in some field that no message names may be the cause."""
        if len(self._marked) < 2:
            return False
        self._marked, self._demanded = (
            self._marked[:1],
            [each for each in self._empty if each.hint.is_required],
        )
        self.entries = self.editor.plain_values([*self._marked, *self._demanded])
        self._tried.clear()
        return True

    def _correction(self, field: Field, answer: Answer) -> Value | None:
        if (message := answer.objections.get(field.key)) is None:
            return None
        held, tried = self.entries.get(field, field.value), self._tried[field]
        tried.append(held)
        guesses = [field.value, *self.editor.plain_values([field]).values()]
        if field.kind == "text":
            corrections = corrections_for(message, field.label, field.hint, str(held), "", Random(0))
            guesses += [each for each in corrections if not is_made_up(each)]  # No likelier than a mark.
        return next((each for each in guesses if each not in tried and not field.is_empty(each)), None)
