from datetime import timedelta
from random import Random

import pytest

from qaloop.core.events import ignore
from qaloop.core.project import find_project
from qaloop.diff.commits import find_commits
from qaloop.diff.judge import Judge
from qaloop.diff.mirror import Mirror
from qaloop.diff.sides import open_sides
from qaloop.proof.budget import TimeBudget
from qaloop.sandbox.workspace import open_workspace
from tests.support.data_checks import club
from tests.support.diffs import screen
from tests.support.projects import only_walkers


@pytest.mark.long
async def test_a_data_check_that_only_the_head_fails_is_a_bug_unless_the_app_may_mean_it(tmp_path):
    club(tmp_path, "error-unticks no-negatives", only_walkers("refused"))
    with (
        open_workspace(find_project(tmp_path)) as workspace,
        find_commits(workspace, "HEAD~", "HEAD") as commits,
    ):
        async with open_sides(workspace, commits, (), Random(1), ignore) as sides:
            sides.budget, judge = TimeBudget(timedelta(minutes=25)), Judge(sides, Mirror(sides))
            form = screen(place="/edit/0")
            judge.data_checks.offer(form.steps, form)
            while judge.data_checks.has_work:
                await judge.data_checks.run_next()

    found = [(each.kind, each.finding.fingerprint.observed) for each in judge.entries.in_order()]
    assert found == [("bug", "input-lost"), ("change", "wrong-type")]
