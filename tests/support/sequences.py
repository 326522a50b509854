"""Running a survey's sequences with no map and no night around them."""

from contextlib import asynccontextmanager
from datetime import timedelta
from random import Random
from types import SimpleNamespace

from qaloop.core.events import Progress
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.engine.stage import open_stage
from qaloop.sandbox.workspace import open_workspace
from qaloop.survey.context import SurveyContext
from qaloop.survey.coverage import measuring
from qaloop.survey.sequences.fuzzer import Fuzzer
from qaloop.survey.sequences.seeds import seeds_of
from qaloop.tracker.tracker import Tracker
from tests.support.projects import STATIC, git, make_project, only_walkers
from tests.support.site import HEAD


def one_page(folder, body, config="", files=None):
    return make_project(
        folder, {"index.html": HEAD + body, **(files or {})}, STATIC + config + only_walkers("script-error")
    )


@asynccontextmanager
async def fuzzing(root, seed=1):
    """A new night."""
    project = find_project(root)
    tracker, moves = Tracker(project), []
    night = tracker.nights.begin(now() + timedelta(hours=1), git(root, "rev-parse", "HEAD"), None)

    def note(event):
        if isinstance(event, Progress) and "of a sequence: " in event.doing:
            moves.append(event.doing.partition("of a sequence: ")[2])

    with open_workspace(project) as workspace:
        async with open_stage(workspace, note) as stage, measuring(stage, tracker, night.id) as coverage:
            context = SurveyContext(stage, tracker, night.id, coverage, Random(seed))
            context.corpus.seed(seeds_of(project, tracker))
            fuzzer = Fuzzer(context)

            async def until(is_enough, most_moves):
                while not is_enough() and len(moves) < most_moves:
                    await fuzzer.run_sequence()
                    await fuzzer.reporter.file_news()

            yield SimpleNamespace(
                context=context,
                coverage=coverage,
                gestures=fuzzer.gestures,
                reporter=fuzzer.reporter,
                player=fuzzer.player,
                moves=moves,
                until=until,
                tickets=tracker.tickets.in_states,
            )
