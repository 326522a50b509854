"""The round with no model: reach every screen by operating the app, and run the walkers on each."""

import asyncio

from qaloop.core.events import Emit, Progress, RoundEnded
from qaloop.core.map import MoveOutcome
from qaloop.core.text import counted
from qaloop.engine.stage import open_stage
from qaloop.rounds.job import Job
from qaloop.survey.surveyor import Surveyor
from qaloop.tracker.map import Map
from qaloop.tracker.tracker import Tracker

POLL_SECONDS = 1.0
LEFT: dict[MoveOutcome | None, str] = {
    "failed": "could not be carried out",
    "blocked": "would have written",
    "unsafe": "might have destroyed data",
    None: "kept ending their round",
}


async def run(job: Job, emit: Emit) -> RoundEnded:
    tracker = Tracker(job.workspace.project)
    moves = tracker.map.moves
    async with open_stage(job.workspace, emit, job.commit) as stage:
        surveyor = Surveyor(stage, tracker, job.night)
        await surveyor.begin()
        while (move := moves.take(job.night, job.number, surveyor.standing_at)) or moves.are_held(job.night):
            if move:
                await surveyor.make(move)
            else:
                emit(Progress(doing="waiting for what another survey finds"))
                await asyncio.sleep(POLL_SECONDS)
        await surveyor.end()
    tracker.map.forget_what_is_gone(job.night)
    return RoundEnded(outcome="done", summary=_summary(tracker.map, job.night), is_final=True)


def _summary(map_: Map, night: int) -> str:
    screens = sum(screen.walked_night == night for screen in map_.screens())
    outcomes = map_.moves.outcomes(night)
    left = [f"{count} {words}" for outcome, words in LEFT.items() if (count := outcomes[outcome])]
    covered = (
        f"Covered everything within reach: {counted(screens, 'screen')}, {counted(outcomes['done'], 'move')}."
    )
    return f"{covered} Of the other moves, {' and '.join(left)}." if left else covered
