"""Running a whole survey round."""

from datetime import timedelta
from types import SimpleNamespace

from qaloop.core.events import ignore
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.rounds import survey
from qaloop.rounds.job import Job
from qaloop.sandbox.workspace import open_workspace
from qaloop.tracker.tracker import Tracker
from tests.support.projects import only_walkers


async def surveyed(project):
    tracker, limit = Tracker(project), timedelta(hours=1)
    night = tracker.nights.begin(now() + limit, None, None)
    with open_workspace(project) as workspace:
        when = {"night": night.id, "number": 1, "deadline": night.deadline, "limit": limit}
        job = Job(kind="survey", workspace=workspace, commit=None, branch=None, budget_usd=0, **when)
        ended = await survey.run(job, ignore)
    titles = [screen.title for screen in tracker.map.screens()]
    return SimpleNamespace(ended=ended, map=tracker.map, titles=titles, tickets=tracker.tickets.in_states())


async def attached(folder, site, *walkers, allow_writes=False):
    (folder / "qaloop.toml").write_text(f'[app]\nurl = "{site.url}"\n' + only_walkers(*walkers))
    return await surveyed(find_project(folder, allow_writes=allow_writes))
