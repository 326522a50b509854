"""Waiting for an app that is an agent, and answering its prompts by the command policy meanwhile."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.nodes import Element
from qaloop.core.secrets import MASK
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.engine.expectations.elements import judge
from qaloop.engine.trace import AnsweredCard

if TYPE_CHECKING:
    from qaloop.engine.stage import Stage

POLL_SECONDS = 0.1
MOST_CARDS = 200
PATIENCE_SECONDS = 5.0
"""For a card to be drawn whole, and to go once it is answered."""
ALWAYS = ("read", "build", "test")
ALLOWED_ONCE = ("edit",)
INSTALLS = ("install", "project-install")
INSTALLING = re.compile(
    r"\b(re)?install(?!ed\b|ation\b)|\b(add|download) (the |a |this )?(\S+ )?(package|dependenc)", re.I
)
DECLINING = re.compile(r"\b(no|not|don.t|without|skip|never)\b[\w ]{0,12}$", re.I)
NO_INSTALLS = "Nothing may be installed during this test. Use what is there."


async def eventually(
    step: steps.ExpectEventually, stage: Stage, tell: Callable[[AnsweredCard], None]
) -> str | None:
    """What was seen in place of `step.that` when the time ran out, or None."""
    end, answerer = time.monotonic() + step.seconds, step.answering and _Answerer(step.answering, stage, tell)
    while True:
        is_last_look = time.monotonic() >= end
        if not (observed := judge(step.that, await stage.driver.find(step.that.target))):
            return None
        if is_last_look:
            return f"after {step.seconds:g} s {observed}"
        if not (answerer and await answerer.answer_next()):
            await asyncio.sleep(POLL_SECONDS)


class _Answerer:
    def __init__(self, cards: steps.Cards, stage: Stage, tell: Callable[[AnsweredCard], None]) -> None:
        self._cards, self._stage, self._driver, self._tell = cards, stage, stage.driver, tell
        self._answered: dict[tuple[str, str], float] = {}
        """When each was, by its element and what it asked."""
        self._first_seen: dict[str, float] = {}
        self._count = 0

    async def answer_next(self) -> bool:
        """False if no card waits. One that stays on the screen without its buttons is history."""
        for nth, card in enumerate(await self._driver.find(self._cards.card)):
            if card.visible and await self._answer(card, self._cards.card.model_copy(update={"nth": nth})):
                if (count := self._count + 1) > MOST_CARDS:
                    raise ActionError(f"The app has shown more than {MOST_CARDS} cards.")
                self._count = count
                return True
        return False

    async def _answer(self, card: Element, scope: Target) -> bool:
        cards = self._cards
        command, options = await self._within(scope, cards.command), await self._within(scope, cards.option)
        buttons = [*await self._within(scope, cards.allow), *await self._within(scope, cards.refuse)]
        asked = (card.id, "\n".join(each.text for each in (*command, *options)))
        if not (buttons or options) or time.monotonic() < self._answered.get(asked, 0) + PATIENCE_SECONDS:
            return False
        first_seen = self._first_seen.setdefault(card.id, time.monotonic())
        if not (command or options) and time.monotonic() < first_seen + PATIENCE_SECONDS:
            return False  # Its command may be a moment behind its buttons.
        png = await self._driver.screenshot([scope])
        if options and not (command and buttons):
            answer, reason = await self._choose(scope, options)
        else:
            answer, reason = await self._decide(
                scope, "\n".join(each.text or each.value or "" for each in command)
            )
        self._answered[asked] = time.monotonic()
        self._tell(
            AnsweredCard(
                one_line(asked[1] if command and not options else card.text, 500), answer, reason, png
            )
        )
        return True

    async def _decide(self, scope: Target, command: str) -> tuple[str, str]:
        cards, command = self._cards, command.strip().removeprefix("$ ")
        if not command or MASK in command:
            return await self._refuse(scope, "The request shows no command that can be checked.")
        verdict = self._stage.policy.decide(command)
        if verdict.class_ in INSTALLS:
            return await self._refuse(scope, NO_INSTALLS)
        if verdict.class_ not in (*ALWAYS, *ALLOWED_ONCE):
            return await self._refuse(scope, verdict.reason)
        if verdict.class_ in ALWAYS and (always := await self._within(scope, cards.always)):
            await self._click(always[0])
            return "always allowed", verdict.reason
        await self._click(await self._one(scope, cards.allow))
        return "allowed", verdict.reason

    async def _refuse(self, scope: Target, reason: str) -> tuple[str, str]:
        """Some cards show the field for a reason at once, and some only after the refusal."""
        subject, is_typed = await self._subject(scope), await self._give_reason(scope, reason)
        await self._click(await self._one(scope, self._cards.refuse))
        if await self._subject(scope) == subject:
            is_typed_late = not is_typed and await self._give_reason(scope, reason)
            if not await self._send(scope) and is_typed_late:
                await self._stage.perform(steps.Press(key="Enter"))
        return "refused", reason

    async def _choose(self, scope: Target, options: list[Element]) -> tuple[str, str]:
        labels = {each.id: await self._label_of(each) for each in options}
        recommended = [
            each for each in options if self._cards.recommended.casefold() in labels[each.id].casefold()
        ]
        chosen = next(
            (each for each in (*recommended, *options) if not self._installs(labels[each.id])), None
        )
        if not chosen:
            return await self._refuse(scope, NO_INSTALLS)
        subject = await self._subject(scope)
        await self._click(chosen)
        if await self._subject(scope) == subject:
            await self._send(scope)
        reason = "The recommended answer is an install." if recommended else "No answer is recommended."
        return (
            f'chose "{one_line(labels[chosen.id])}"',
            "It is recommended." if chosen in recommended else reason,
        )

    def _installs(self, label: str) -> bool:
        if any(not DECLINING.search(label[: found.start()]) for found in INSTALLING.finditer(label)):
            return True
        plain = re.sub(rf"\(?{re.escape(self._cards.recommended)}\)?", "", label, flags=re.I).strip()
        commands = (*re.findall(r"`([^`]+)`", plain), re.sub(r"(?i)^run:? ", "", plain))
        return any(self._stage.policy.decide(each).class_ in INSTALLS for each in commands)

    async def _label_of(self, option: Element) -> str:
        """A radio button's words are in its label."""
        return option.text or (await self._driver.identify(option.id)).label.name or ""

    async def _give_reason(self, scope: Target, reason: str) -> bool:
        for field in (await self._within(scope, self._cards.reason))[:1]:
            identity = await self._driver.identify(field.id)
            await self._stage.perform(steps.Type(target=identity.target, text=reason), [identity])
            return True
        return False

    async def _send(self, scope: Target) -> bool:
        for button in (await self._within(scope, self._cards.send))[:1]:
            await self._click(button)
            return True
        return False

    async def _subject(self, scope: Target) -> list[str]:
        """Tells a card from the next, which may take its place even in the same element."""
        heads = [f"{each.id} {each.text.strip().splitlines()[:1]}" for each in await self._driver.find(scope)]
        return [*heads, *(each.text for each in await self._within(scope, self._cards.command))]

    async def _click(self, element: Element) -> None:
        """That very element, so that an answer never lands on a later card."""
        identity = await self._driver.identify(element.id)
        await self._stage.perform(steps.Click(target=identity.target), [identity])

    async def _one(self, scope: Target, target: Target) -> Element:
        if found := await self._within(scope, target):
            return found[0]
        raise ActionError(f"The card has no {target}.")

    async def _within(self, scope: Target, target: Target | None) -> list[Element]:
        found = await self._driver.find(_inside(target, scope)) if target else []
        return [each for each in found if each.visible and "disabled" not in each.states]


def _inside(target: Target, scope: Target) -> Target:
    return target.model_copy(update={"within": _inside(target.within, scope) if target.within else scope})
