"""Sends a form, and corrects it from its messages until it is accepted."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import Protocol

from qaloop.core.errors import ActionError, NoAnswer
from qaloop.core.steps import Action, Click, Press, SetValue
from qaloop.drivers.protocol import Driver, Identity
from qaloop.screens.controls import Control
from qaloop.screens.corrections import corrections_for
from qaloop.screens.filling import drawn_choice, hints_for, takes_text, text_entry
from qaloop.screens.forms import Form, same_form
from qaloop.screens.refusals import complaints_about
from qaloop.screens.values import Hint, edges_for, ordinary_value, shown_names
from qaloop.screens.view import View

MOST_FIELDS = 30
MOST_CORRECTIONS = 6
OPTIONAL_FIELDS = 2
"""About this many fields that could be left alone get a value too."""


class Actor(Protocol):
    """Whatever keeps the record of the steps."""

    async def act(self, action: Action, pinned: Sequence[Identity] = ()) -> None: ...

    async def look(self) -> View: ...


class FormSender:
    def __init__(self, driver: Driver, actor: Actor, rng: Random) -> None:
        self._driver, self._actor, self._rng = driver, actor, rng
        self._accepted: dict[str, str] = {}
        """By a field's key: the correction that ended the complaints about it."""
        self._entered: dict[str, str] = {}
        self._shown: list[str] = []

    async def send(self, form: Form, has_edge: bool) -> None:
        """With `has_edge`, one field gets a value at the edge of what it takes."""
        before, fields = await self._actor.look(), form.fields[:MOST_FIELDS]
        edge = self._rng.choice([each for each in fields if takes_text(each)] or fields) if has_edge else None
        for field, hint in zip(fields, await hints_for(self._driver, fields), strict=True):
            is_wanting = hint.is_required or field.key in self._accepted or len(fields) <= OPTIONAL_FIELDS
            is_extra = self._rng.random() < OPTIONAL_FIELDS / len(fields)
            if field is edge or is_extra or (is_wanting and not field.node.value):
                await self.fill(field, hint, field is edge)
        filled = await self._actor.look()
        await self._submit(form)
        await self.correct(form, before, filled)

    async def fill(self, field: Control, hint: Hint, is_edge: bool) -> None:
        self._shown = list(dict.fromkeys([*shown_names(await self._actor.look()), *self._shown]))[:50]
        role, rng = field.node.role, self._rng
        if is_edge:
            text = rng.choice(edges_for(role, field.name, hint))
        elif (
            self._shown
            and hint.type in ("", "search")
            and rng.random() < (0.6 if role != "textbox" else 0.15)
        ):
            text = rng.choice(self._shown)
        else:
            text = self._accepted.get(field.key) or ordinary_value(role, field.name, hint, rng)
        await self._enter(field, hint, text)

    async def correct(self, form: Form, before: View, filled: View) -> bool:
        """For a form that has just been sent. True if it had to be sent again.

        `before` is the screen before it was filled in, and `filled` the one from which it was sent.
        """
        tried: defaultdict[str, list[str]] = defaultdict(list)
        for turn in range(MOST_CORRECTIONS):
            after = await self._actor.look()
            again, complaints, hints = same_form(form, after), {}, []
            if again and (again.key == form.key or after.url == filled.url):  # Else it has led to another.
                hints = await hints_for(self._driver, again.fields)
                was_sent = [spot.name for spot in after.spots] != [spot.name for spot in filled.spots]
                complaints = complaints_about(again.fields, hints, before, after, was_sent)
            self._accepted |= {
                key: texts[-1] for key, texts in tried.items() if texts and key not in complaints
            }
            if not (again and complaints):
                return turn > 0
            if not await self._mend(again, hints, complaints, tried, turn):
                return turn > 0
            filled = await self._actor.look()
            await self._submit(again)
        return True

    async def _mend(
        self,
        form: Form,
        hints: list[Hint],
        complaints: dict[str, str],
        tried: dict[str, list[str]],
        turn: int,
    ) -> bool:
        """False if there is nothing that it could change."""
        texts = [field for field in form.fields if takes_text(field)]
        if list(complaints) == [""] and texts:  # It names no field, so each is blamed in turn.
            blamed = [field for field in texts if not field.node.value] or [texts[turn % len(texts)]]
            complaints = dict.fromkeys((field.key for field in blamed), complaints[""])
        above = ""
        for field, hint in zip(form.fields, hints, strict=True):
            is_secret = (
                hint.type == "password"
            )  # A tree does not show it, and a server does not send it back.
            held = self._entered.get(field.key, "") if is_secret else field.node.value
            if field.key in complaints:
                guesses = corrections_for(complaints[field.key], field.name, hint, held, above, self._rng)
                held = next((each for each in guesses if each not in ("", held, *tried[field.key])), held)
                tried[field.key] += [held] * takes_text(field)
                await self._enter(field, hint, held, is_demanded=True)
            elif is_secret and not field.node.value:
                held = held or ordinary_value("textbox", field.name, hint, self._rng)
                await self._enter(field, hint, held)
            above = held
        return any(field.key in complaints for field in form.fields)

    async def _enter(self, field: Control, hint: Hint, text: str, is_demanded: bool = False) -> None:
        """A field that cannot be filled is left as it is."""
        try:
            identity = await self._driver.identify(field.node.ref or "")
            if takes_text(field):
                action: Action = text_entry(identity.target, hint, text)
                self._entered[field.key] = text
            elif is_demanded and field.node.role == "checkbox":
                action = SetValue(target=identity.target, value=True)
            else:
                action = drawn_choice(identity.target, field, self._rng)
            await self._actor.act(action, [identity])
        except NoAnswer:
            raise
        except ActionError:
            return

    async def _submit(self, form: Form) -> None:
        form = (
            same_form(form, await self._actor.look()) or form
        )  # Its button may have been disabled until now.
        with suppress(StopIteration):
            control = form.button or next(filter(takes_text, reversed(form.fields)))
            identity = await self._driver.identify(control.node.ref or "")
            target = identity.target
            await self._actor.act(
                Click(target=target) if form.button else Press(key="Enter", target=target), [identity]
            )
