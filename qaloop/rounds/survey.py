"""The round with no model: map the app, run the walkers on each screen, and go on with sequences."""

import asyncio
from random import Random

from qaloop.core.durations import format_duration
from qaloop.core.errors import UsageError
from qaloop.core.events import Emit, Notice, Progress, RoundEnded
from qaloop.core.map import MoveOutcome
from qaloop.core.project import RULES_FOLDER
from qaloop.core.record import now
from qaloop.core.text import counted
from qaloop.engine.stage import Stage, open_stage
from qaloop.rounds.job import Job
from qaloop.rules.kept import KeptRules
from qaloop.rules.outgrown import release_tickets_of_mended_rules
from qaloop.rules.rule import Rule, load_rules
from qaloop.survey.context import SurveyContext
from qaloop.survey.coverage import measuring
from qaloop.survey.project_flows import flows_of, run_project_flow
from qaloop.survey.sequences.fuzzer import Fuzzer
from qaloop.survey.sequences.search import Search, patience_for
from qaloop.survey.sequences.seeds import seeds_of
from qaloop.survey.steering import Steering
from qaloop.survey.surveyor import Surveyor
from qaloop.survey.turns import Turns
from qaloop.tracker.map import Map
from qaloop.tracker.tracker import Tracker

POLL_SECONDS = 1.0
LARGE_MAP = 120
"""A map with this many moves takes minutes, or has no end, so sequences do not wait for it."""
LEFT: dict[MoveOutcome | None, str] = {
    "failed": "could not be carried out",
    "blocked": "would have written",
    "unsafe": "might have destroyed data",
    None: "kept ending their round",
}


async def run(job: Job, emit: Emit) -> RoundEnded:
    tracker = Tracker(job.workspace.project)
    rng = Random(None if job.seed is None else f"{job.seed} {job.number}")
    async with (
        open_stage(job.workspace, emit, job.commit) as stage,
        measuring(stage, tracker, job.night) as coverage,
    ):
        ends = min(job.deadline, now() + job.limit)
        return await SurveyRound(job, SurveyContext(stage, tracker, job.night, coverage, rng, ends)).run()


class SurveyRound:
    """The round that finishes the map ends there, so that other work can have its turn."""

    def __init__(self, job: Job, context: SurveyContext) -> None:
        stage, tracker = context.stage, context.tracker
        self._job, self._stage, self._tracker, self._moves = job, stage, tracker, tracker.map.moves
        self._context, self._corpus, self._surveyor = context, context.corpus, Surveyor(context)
        self._fuzzer = Fuzzer(context, _rules_of(stage, tracker, job.night))
        config, night = stage.project.config.survey, tracker.nights.get(job.night)
        patience = config.patience or patience_for(night.deadline - night.started)
        self._search = Search(self._fuzzer, self._corpus, patience, job.idle_seconds, stage)
        outcomes = self._moves.outcomes(job.night)
        self._is_first = outcomes.total() == outcomes[None]
        """Whether no survey has made a move tonight."""
        self._turns, self._steering = Turns(stage, self._is_first), Steering(context)

    @property
    def _has_sequences(self) -> bool:
        return (
            self._stage.project.config.survey.sequences is not False and not self._context.why_not_unattended
        )

    async def run(self) -> RoundEnded:
        job = self._job
        if self._has_sequences:
            self._corpus.seed(seeds_of(self._stage.project, self._tracker) if self._is_first else [])
        self._search.begin()
        await self._surveyor.begin()
        try:
            if self._is_first:
                await self._run_the_projects_flows()
            are_rules_due = self._is_first and self._has_sequences and bool(self._fuzzer.rules.results())
            while await self._take_turn():
                if are_rules_due and any(
                    each.walked_night == job.night for each in self._tracker.map.screens()
                ):
                    are_rules_due = False
                    await self._give_rules_a_first_try()
        finally:
            self._search.tell()
            self._fuzzer.reporter.tell_what_is_left()
            self._tell_of_rules()
        await self._surveyor.end()
        if job.is_mapped and self._has_sequences:
            idle = format_duration(self._search.patience)
            summary = (
                f"Sequences reached nothing new for {idle}, so the survey ended early (survey.patience)."
            )
            return RoundEnded(outcome="done", summary=summary, is_final=True)
        self._tracker.map.forget_what_is_gone(job.night)
        summary = _summary(self._tracker.map, job.night)
        if self._stage.project.config.survey.sequences is not False and (
            why := self._context.why_not_unattended
        ):
            summary += f" No sequences were run, and no data checks, since {why}."
        return RoundEnded(outcome="done", summary=summary, is_final=not self._has_sequences)

    async def _give_rules_a_first_try(self) -> None:
        """Sequences wait for the map, and a short night might never come to them."""
        self._surveyor.step_aside()
        await self._search.run_one(self._fuzzer.try_rules_on_the_first_page)

    def _tell_of_rules(self) -> None:
        why = "" if self._has_sequences else self._context.why_not_unattended or "survey.sequences is off"
        for tried in self._fuzzer.rules.results():
            self._stage.emit(tried.model_copy(update={"why_untried": why}) if why else tried)

    async def _run_the_projects_flows(self) -> None:
        for path, flow in flows_of(self._stage.project, self._stage.emit):
            if not self._context.why_not_unattended:
                self._surveyor.step_aside()
                await run_project_flow(self._stage, self._context.filer, path, flow)

    async def _take_turn(self) -> bool:
        """False once there is nothing left to do."""
        self._turns.favours_changes = self._corpus.has_unplayed_near_changes
        job, order = self._job, self._turns.order()
        for work in order:
            if work != "sequences":
                if move := self._moves.take(job.night, job.number, self._surveyor.standing_at, work):
                    self._fuzzer.player.needs_start = True
                    self._turns.charge(work, self._turns.cost_of(move, await self._surveyor.make(move)))
                    self._steering.after_move(move)
                    return True
            # If sequences come last, each queue of the map has just been found empty.
            elif self._may_go_deep(is_map_empty=work == order[-1]) and await self._run_sequences():
                return True
        if not self._moves.are_held(job.night):
            return False
        if not await self._run_sequences():
            self._stage.emit(Progress(doing="waiting for what another survey finds"))
            await asyncio.sleep(POLL_SECONDS)
        return True

    def _may_go_deep(self, is_map_empty: bool) -> bool:
        if self._job.is_mapped or is_map_empty:
            return self._job.is_mapped
        is_large = self._stage.is_slow_to_load or self._moves.outcomes(self._job.night).total() >= LARGE_MAP
        return is_large or self._corpus.leads_to_changed_code

    async def _run_sequences(self) -> bool:
        if not self._has_sequences or self._search.is_spent:
            return False
        self._surveyor.step_aside()
        self._fuzzer.player.patterns = self._moves.places()
        does_the_map_wait = not (self._job.is_mapped or self._stage.is_slow_to_load)
        moves = await self._search.run_for_a_while(does_the_map_wait)
        self._turns.charge("sequences", self._steering.cost_of_sequences(moves))
        return True


def _rules_of(stage: Stage, tracker: Tracker, night: int) -> list[Rule]:
    try:
        own = load_rules(stage.project)
    except UsageError as error:
        told = str(error).replace(f"{stage.project.given}/", "")
        stage.emit(Notice(text=f"No rule of {RULES_FOLDER} was tried. {told}"))
        own = []
    release_tickets_of_mended_rules(own, tracker, night)
    return [*own, *KeptRules(stage.project, tracker, stage.emit).active(beside=own)]


def _summary(map_: Map, night: int) -> str:
    screens = sum(screen.walked_night == night for screen in map_.screens())
    outcomes = map_.moves.outcomes(night)
    left = [f"{count} {words}" for outcome, words in LEFT.items() if (count := outcomes[outcome])]
    covered = (
        f"Covered everything within reach: {counted(screens, 'screen')}, {counted(outcomes['done'], 'move')}."
    )
    return f"{covered} Of the other moves, {' and '.join(left)}." if left else covered
