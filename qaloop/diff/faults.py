"""Judges a walker, rule or flow that fails on one commit: there it must always, and on the other never."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

from qaloop.core.diffs import EntryKind
from qaloop.core.errors import ActionError, BrowserError
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.sequences import steps_of
from qaloop.core.steps import ExpectWalker, Goto
from qaloop.core.text import one_line
from qaloop.diff.differences import Difference
from qaloop.diff.entries import Entries, Entry
from qaloop.diff.mirror import Mirror, Pair
from qaloop.diff.noise import Noise
from qaloop.diff.sides import Side, Sides
from qaloop.diff.suspects import SuspectFaults, kind_of
from qaloop.engine.run import run_flow
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import Trace
from qaloop.proof.proving import prove
from qaloop.proof.replay import TICKET
from qaloop.survey.sequences.shortening import shortened_finding

BREAKING = ("script-error", "failed-request", "server-error", "crash", "hang", "dead-control", None)
"""After one of these, or a failed rule or flow, the app may differ in any way."""
CLEAN_RUNS, CLEAN_RUNS_IF_SEEN = 3, 8
"""On the commit that is to lack the fault. More if it has shown that fault elsewhere, perhaps by chance."""


class Faults:
    def __init__(self, sides: Sides, mirror: Mirror, noise: Noise, entries: Entries) -> None:
        self._sides, self._mirror, self._noise, self._entries = sides, mirror, noise, entries
        self._seen: dict[Side, set[tuple[str, str]]] = {sides.base: set(), sides.head: set()}
        """The kinds of fault that each has shown anywhere."""

    def note(self, side: Side, findings: Sequence[Finding]) -> None:
        self._seen[side].update(map(kind_of, findings))

    def has_shown(self, side: Side, finding: Finding) -> bool:
        return kind_of(finding) in self._seen[side]

    async def differences_after(self, flow: Flow) -> list[Difference]:
        """Both apps stand at the end of the base's flow afterwards."""
        pair = await self._mirror.play(self._sides.base, steps_of(flow))
        return self._noise.compare(pair.base.moments[-1], pair.head.moments[-1]) if pair.is_whole else []

    async def confirm(self, suspect: SuspectFaults) -> Entry | None:
        """For faults that a sequence ran into."""
        side = self._sides.head if suspect.is_on_head else self._sides.base
        whole, budget = suspect.findings[0], self._sides.time_to_shrink()
        if not (short := await shortened_finding(side.player, suspect.moment.steps, whole, budget.is_left)):
            return None
        # Fewer steps may have strayed to a way in which both commits fail.
        for finding in dict.fromkeys([short, whole]):
            if entry := await self.judge(side, finding, suspect.findings[1:]):
                return entry
        return None

    async def judge(self, side: Side, finding: Finding, others: Sequence[Finding] = ()) -> Entry | None:
        """Adds a `bug` if `side` is the head, and else a `fixed`. `others` have the same cause."""
        sides, other = self._sides, self._sides.other(side)
        is_bug = side is sides.head
        pair = await self._mirror.play(side, steps_of(finding.flow))  # It learns what was renamed.
        trace = await run_following(other, finding.flow)
        if not await self._lacks_it(other, finding, trace):
            return None
        picture = await _picture(other, trace)
        [trial] = await prove(side.stage, [finding])
        if not (trial.is_proved and trial.failure):
            if is_bug and trial.is_troubled:
                self._entries.doubts[finding.title] = trial.why_not
            return None
        count = CLEAN_RUNS_IF_SEEN if self.has_shown(other, finding) else CLEAN_RUNS
        for turn in range(1, count):
            # The twin has data of its own, in case the seed is random.
            again = await sides.twin() if is_bug and turn == 1 else other
            if not await self._lacks_it(other, finding, await run_flow(again.stage, trace.flow, TICKET)):
                return None
        failure = trial.failure
        sound = "It does not happen." if trace.passed else f"It is not there: {trace.explanation}"
        good, bad = (one_line(sound, 300), picture), (finding.actual, failure.steps[-1].png)
        (before, old_picture), (after, new_picture) = (good, bad) if is_bug else (bad, good)
        # A check may doubt its own finding, as with a number that is refused: the app may mean that.
        kind: EntryKind = "fixed" if not is_bug else "change" if finding.doubt else "bug"
        entry = Entry(
            kind, finding.title, finding.url, before, after, finding.flow, (old_picture, new_picture), finding
        )
        self._explain(entry, pair, [finding, *others])
        self._entries.doubts.pop(finding.title, None)
        self._entries.add(entry)
        return entry

    async def _lacks_it(self, other: Side, finding: Finding, trace: Trace) -> bool:
        verdict, is_base = trace.verdict, other is self._sides.base
        if verdict.is_drift and is_base:
            self._entries.doubts[finding.title] = f"It could not be tried on the base. {verdict.observed}"
        is_missing = (page := other.stage.error_page) and (page.status or 0) < 500 and not trace.failed
        if is_base and is_missing and isinstance(finding.expectation, ExpectWalker):
            return not self.has_shown(other, finding)  # The page is new, but its frame may be old.
        if trace.passed or trace.failed or verdict.is_drift or not is_base:
            return trace.passed  # What is merely out of reach is not fixed.
        if verdict.reason == "earlier-step-failed":
            return not isinstance(finding.expectation, ExpectWalker) and bool(finding.rule_steps)
        if verdict.step == len(trace.flow.steps) or not isinstance(finding.expectation, ExpectWalker):
            return True
        # The way there is new. The fault may be old, in a part that many screens share.
        check = finding.expectation.model_copy(update={"target": None})
        direct = finding.flow.model_copy(update={"steps": (Goto(url=finding.url), check)})
        return not self.has_shown(other, finding) and not (await run_flow(other.stage, direct)).failed

    def _explain(self, entry: Entry, pair: Pair, findings: list[Finding]) -> None:
        """Takes in the faults and the differences that come with it."""
        first = findings[0]
        moments = list(pair.together())
        is_breaking = first.walker in BREAKING and first.severity != "minor"
        own = (pair.base if entry.kind == "fixed" else pair.head).moments
        if is_breaking and own and pair.is_whole:
            shared = {each.fingerprint for side in moments[-1] if side is not own[-1] for each in side.faults}
            findings += [each for each in own[-1].faults if each.fingerprint not in shared]
        for each in findings:
            entry.fingerprints |= {each.fingerprint, each.untraced or each.fingerprint}
            entry.add_also(each.title)
        if not is_breaking:
            entry.culprits = [target for each in findings for target in each.targets]
        if not pair.is_whole:
            return
        found = [self._noise.compare(*each) for each in moments]
        if not is_breaking:
            entry.absorb([each for each in found[-1] if entry.is_about(each)])
            return
        entry.spoils = len(moments) > 1
        if first.walker and not entry.spoils:
            entry.spoiled_places = {moments[0][0].place}
        # A failed expectation quotes what it saw.
        seen = ((each, each.before if entry.kind == "fixed" else each.after) for each in found[-1])
        entry.absorb([each for each, text in seen if text and f'"{text}"' in first.actual])
        # What differs on the first page as it loads was there before the steps, unless that is all they do.
        old = {cause for each in found[0] if len(moments) > 1 for cause in each.causes}
        for difference in chain(*(found[-1:] if first.walker else found[1:])):
            known = self._entries.of_difference(difference)
            is_unrelated = known and len(steps_of(known.flow)) == 1  # Opening a page is enough to see it.
            if not (difference.causes & old or is_unrelated):
                entry.absorb([difference])


async def run_following(side: Side, flow: Flow, options: RunOptions = TICKET) -> Trace:
    """Runs the other commit's flow. A control that is not found is tried under the name that it has here."""
    trace, renamed = await run_flow(side.stage, flow, options), side.player.renamed
    tried = set()
    while (
        trace.verdict.reason == "step-impossible" and (number := trace.verdict.step) and number not in tried
    ):
        tried.add(number)
        if (target := getattr(flow.steps[number - 1], "target", None)) not in renamed:
            break
        later = [
            each.model_copy(update={"target": renamed[target]})
            if getattr(each, "target", None) == target
            else each
            for each in flow.steps[number - 1 :]
        ]
        flow = flow.model_copy(update={"steps": (*flow.steps[: number - 1], *later)})
        trace = await run_flow(side.stage, flow, options)
    return trace


async def _picture(side: Side, trace: Trace) -> bytes | None:
    target = getattr(trace.flow.steps[-1], "target", None)
    with suppress(ActionError, BrowserError):
        return await side.stage.driver.screenshot([target] if target else [])
    return None
