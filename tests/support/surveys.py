"""Running a whole survey round."""

from datetime import timedelta
from types import SimpleNamespace

from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.rounds import survey
from qaloop.rounds.job import Job
from qaloop.sandbox.workspace import open_workspace
from qaloop.tracker.tracker import Tracker
from tests.support.projects import only_walkers


async def surveyed(project, **facts):
    tracker, limit = Tracker(project), timedelta(hours=1)
    night = tracker.nights.begin(now() + limit, None, None)
    events = []
    with open_workspace(project) as workspace:
        when = {"night": night.id, "number": 1, "deadline": night.deadline, "limit": limit}
        round_ = Job(
            kind="survey", workspace=workspace, commit=None, branch=None, budget_usd=0, **when, **facts
        )
        ended = await survey.run(round_, events.append)
    titles = [screen.title for screen in tracker.map.screens()]
    return SimpleNamespace(
        ended=ended, events=events, map=tracker.map, titles=titles, tickets=tracker.tickets.in_states()
    )


async def attached(folder, site, *walkers, allow_writes=False, config=""):
    (folder / "qaloop.toml").write_text(f'[app]\nurl = "{site.url}"\n{config}' + only_walkers(*walkers))
    return await surveyed(find_project(folder, allow_writes=allow_writes))
