"""Turns a suspected change into entries. It is shrunk, and must show again, and not between two bases."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from qaloop.core import steps as step
from qaloop.core.errors import ActionError
from qaloop.core.flow import Flow
from qaloop.core.sequences import SequenceStep, Steps
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.diff.differences import Difference, differing_box
from qaloop.diff.entries import Entries, Entry
from qaloop.diff.mirror import Mirror, Pair
from qaloop.diff.moments import OF_THE_PAGE, SKIPPED, Line, Moment
from qaloop.diff.noise import Noise
from qaloop.diff.sides import Side, Sides
from qaloop.diff.suspects import SuspectChange, Suspects
from qaloop.drivers.outlines import outlined
from qaloop.engine.step_runner import StepRunner
from qaloop.proof.delta_debugging import shrink

ROUNDS, ROUNDS_FOR_ORDER = 2, 4
"""Each runs the base twice and the head once. Two rows are in the same order by chance half the time."""
MOST_MARKED = 6
MOST_BY_PIXELS = 3
"""Entries. Pixels tell too little about their cause to keep more apart."""


class Changes:
    def __init__(
        self, sides: Sides, mirror: Mirror, noise: Noise, entries: Entries, suspects: Suspects
    ) -> None:
        self._sides, self._mirror, self._noise = sides, mirror, noise
        self._entries, self._suspects = entries, suspects

    async def confirm(self, suspect: SuspectChange) -> tuple[list[Entry], Pair | None]:
        """The new entries, not yet added, and the run that shows them, at whose end both apps stand."""
        # Or the steps could be cut to those that show a time, without those that lead to the real change.
        wanted = [each for each in suspect.differences if not each.is_only_in_numbers] or suspect.differences
        for guess in _first_guesses(suspect.moment):
            if pair := await self._showing(guess, wanted):
                break
        else:
            return [], None
        # Most that looks different is noise, so the twin is asked before any time goes into shrinking.
        pair, found = await self._again(pair, self._news(pair))
        if found and (shorter := await self._shortened(pair, found)):
            pair, found = await self._again(shorter, self._news(shorter))
        for _ in range(1, ROUNDS_FOR_ORDER if any(each.aspect == "order" for each in found) else ROUNDS):
            pair, found = await self._again(pair, found)
        if found and (same := self._suspects.spoiler_in(pair) or self._with_the_same_cause(found, pair)):
            same.absorb(found)
            same.urls.add(pair.head.moments[-1].url)
            return [], None
        entries = [await self._entry(group, pair) for group in _groups(found, pair.base.moments[-1])]
        return [each for each in entries if each], pair

    async def _again(self, earlier: Pair, found: list[Difference]) -> tuple[Pair, list[Difference]]:
        """Plays the steps on all three copies, and learns what varies. Gives what is left of `found`."""
        if not found:
            return earlier, []
        twin, steps = await self._sides.twin(), earlier.base.moments[-1].steps
        pair = await self._mirror.play(self._sides.base, steps, _needs_pictures(found), twin)
        for one, other in ((pair.base, pair.twin), (pair.base, earlier.base), (pair.head, earlier.head)):
            if len(one.moments) != len(other.moments) or not pair.is_whole:
                return pair, []
            learned = [self._noise.learn(*each) for each in zip(one.moments, other.moments, strict=True)]
            if not learned[-1]:
                return pair, []
        return pair, [each for each in self._news(pair) if _includes(found, [each])]

    def _news(self, pair: Pair) -> list[Difference]:
        """What the last step has brought that no entry explains."""
        *earlier, (old, new) = pair.together()
        before = {
            cause
            for moments in earlier[-1:]
            for each in self._noise.compare(*moments)
            for cause in each.causes
        }
        found = self._noise.compare(old, new)
        return [each for each in found if not (self._entries.of_difference(each) or each.causes & before)]

    async def _showing(self, steps: Steps, wanted: list[Difference]) -> Pair | None:
        """Their run, up to the step at which it first shows any of `wanted`."""
        pair = await self._mirror.play(self._sides.base, steps, _needs_pictures(wanted))
        for count, moments in enumerate(pair.together(), 1):
            if _includes(self._noise.compare(*moments), wanted):
                del pair.base.moments[count:], pair.head.moments[count:]
                return pair
        return None

    async def _shortened(self, pair: Pair, wanted: list[Difference]) -> Pair | None:
        steps, budget = pair.base.moments[-1].steps, self._sides.time_to_shrink()
        shorter: list[Pair] = []

        async def shows(places: tuple[int, ...]) -> bool:
            shown = await self._showing(tuple(steps[place] for place in places), wanted)
            shorter.extend([shown] if shown and len(shown.base.moments[-1].steps) < len(steps) else [])
            return bool(shown)

        if len(steps) > 2:  # One opens the page.
            await shrink(range(len(steps)), [len(steps) - 1], shows, budget.is_left)
        return shorter[-1] if shorter else None

    def _with_the_same_cause(self, found: list[Difference], pair: Pair) -> Entry | None:
        changes = [each for each in self._entries.in_order() if not each.is_a_failure]
        by_pixels = [each for each in changes if each.differences[0].aspect == "pixels"]
        if found[0].aspect == "pixels" and len(by_pixels) >= MOST_BY_PIXELS:
            return by_pixels[-1]
        # The same action has changed the same spot, though in other words.
        action, spots = pair.head.moments[-1].actions[-1], {each.spot for each in found}
        for entry in changes:
            last = [each for each in entry.flow.steps if isinstance(each, step.Action)][-1]
            if last == action and spots <= {each.spot for each in entry.differences}:
                return entry
        return None

    async def _entry(self, group: list[Difference], pair: Pair) -> Entry | None:
        first, (old, new) = group[0], (pair.base.moments[-1], pair.head.moments[-1])
        base, head = self._sides.base, self._sides.head
        if first.aspect == "looks" and not await self._can_be_seen(group):
            for each in group:
                self._noise.ignore(each)
            return None
        expectation = await self._expectation(group, old)
        pictures = (
            await picture_of(base, old, [each.old for each in group]),
            await picture_of(head, new, [each.new for each in group]),
        )
        if first.box and old.png and new.png:
            pictures = outlined(old.png, [first.box]), outlined(new.png, [first.box])
        title = one_line(f"{first}{_occasion(new)}", 300)
        lines = [each.line for each in group if each.line.role != "button"]
        is_data = any(line.is_in_row or line.role == "address" for line in lines)
        is_worded = first.aspect not in ("looks", "pixels", "link")
        actions = [each.action for each in new.steps]
        entry = Entry(
            "change",
            title,
            new.url,
            _said([each.before for each in group]),
            _said([each.after for each in group]),
            Flow(name=title, steps=(*actions, *filter(None, [expectation]))),
            pictures,
            differences=group,
            spoils=is_data and is_worded and not old.only_opens,
        )
        entry.absorb(group[1:])
        entry.causes |= first.causes
        return entry

    async def _can_be_seen(self, group: list[Difference]) -> bool:
        """A style may differ with no effect, as the colour of a box with no text does."""
        shots = []
        for side, line in ((self._sides.base, group[0].old), (self._sides.head, group[0].new)):
            with suppress(ActionError):
                await side.stage.driver.screenshot(await _targets(side, [line]))  # Scrolls to it.
                shots.append(await side.stage.driver.screenshot())
        return len(shots) == 2 and differing_box(*shots) is not None

    async def _expectation(self, group: list[Difference], old: Moment) -> step.PlainExpectation | None:
        """One that holds on the base and not on the head, so that replaying the flow shows the change."""
        for guess in (guess for each in group[:3] for guess in _expectations(each, old)):
            verdicts = [
                (await StepRunner(side.stage).run([guess], patience=0)).result
                for side in (self._sides.base, self._sides.head)
            ]
            if verdicts == ["passed", "failed"]:
                return guess
        return None


def _includes(found: Sequence[Difference], wanted: Sequence[Difference]) -> bool:
    spots, causes = {each.spot for each in wanted}, {cause for each in wanted for cause in each.causes}
    return any(each.spot in spots or each.causes & causes for each in found)


def _needs_pictures(wanted: list[Difference]) -> bool:
    return wanted[0].aspect == "pixels"


def _first_guesses(moment: Moment) -> Iterator[Steps]:
    """The page alone, then more and more of the last steps."""
    steps = moment.steps
    if moment.can_be_opened and len(steps) > 1:
        yield (SequenceStep(action=step.Goto(url=moment.url)),)
    length = 1
    while length < len(steps):
        yield steps[-length:]
        length *= 3
    yield steps


def _groups(found: list[Difference], moment: Moment) -> list[list[Difference]]:
    """What using the app does differently has one cause. On a page merely opened, each area has its own."""
    was_used = any(getattr(each.action, "target", None) for each in moment.steps)
    if was_used or not moment.only_opens or any(each.line.role in ("address", "status") for each in found):
        return [found] if found else []
    groups: defaultdict[object, list[Difference]] = defaultdict(list)
    for each in found:
        kin = (key for key, group in groups.items() if any(each.causes & one.causes for one in group))
        groups[
            next(kin, "looks" if each.aspect == "looks" else (each.line.area, each.line.is_control))
        ].append(each)
    return list(groups.values())


def _occasion(moment: Moment) -> str:
    action = moment.actions[-1]
    if isinstance(action, step.Goto) and len(moment.steps) == 1:
        return ""
    return f" (after: {one_line(str(action), 80)})"


def _said(texts: list[str]) -> str:
    distinct = list(dict.fromkeys(one_line(text, 300) for text in texts if text))
    return "\n".join(distinct[:MOST_MARKED]) or "Nothing."


def _expectations(difference: Difference, old: Moment) -> Iterator[step.PlainExpectation]:
    def target_of(line: Line) -> Target:
        if line.role == "text" or not line.text:
            return Target(text=line.text) if line.text else Target(role=line.role)
        return Target(role=line.role, name=line.text)

    before, after = difference.old, difference.new
    if difference.line.role == "address":
        yield step.ExpectUrl(equals=old.url)
    elif difference.line.role in OF_THE_PAGE:
        return
    elif difference.aspect in ("text", "removed", "added"):
        yield from (step.ExpectVisible(target=target_of(each)) for each in [before] if each)
        yield from (step.ExpectHidden(target=target_of(each)) for each in [after] if each)
        count = sum(each.key == difference.line.key for each in old.lines)
        yield step.ExpectCount(target=target_of(difference.line), equals=count)
    elif before and difference.aspect == "value":
        yield step.ExpectValue(target=target_of(before), equals=before.value)
    elif before and after and difference.aspect == "state":
        for state in sorted((set(before.states) ^ set(after.states)) - {SKIPPED}):
            fields = {"target": target_of(before), "state": state, "equals": state in before.states}
            yield step.ExpectState.model_validate(fields)
    elif before and difference.aspect == "order":
        column = [each.text for each in old.lines if each.slot == before.slot and each.text]
        for role in ("listitem", "row", "article"):
            for nth in (0, 1) if column else ():  # A table's first row holds its headings.
                yield step.ExpectText(target=Target(role=role, nth=nth), contains=column[0])


async def picture_of(side: Side, moment: Moment, lines: Sequence[Line | None]) -> bytes | None:
    """Of the screen at which that side stands, with those lines marked."""
    with suppress(ActionError):
        if moment.lines:
            return await side.stage.driver.screenshot(await _targets(side, lines))
    return None


async def _targets(side: Side, lines: Sequence[Line | None]) -> list[Target]:
    targets = []
    for ref in list(dict.fromkeys(line.ref for line in lines if line and line.ref))[:MOST_MARKED]:
        with suppress(ActionError):
            targets.append((await side.stage.driver.identify(ref)).target)
    return targets
