from random import Random

import pytest

from qaloop.core.events import ignore
from qaloop.core.project import find_project
from qaloop.diff.commits import find_commits
from qaloop.diff.judge import Judge
from qaloop.diff.mirror import Mirror
from qaloop.diff.moments import Line
from qaloop.diff.noise import Noise
from qaloop.diff.screen_queue import ScreenQueue
from qaloop.diff.sides import open_sides
from qaloop.sandbox.workspace import open_workspace
from tests.support.data_checks import club
from tests.support.diffs import screen
from tests.support.projects import only_walkers


@pytest.mark.long
async def test_each_way_of_sending_a_form_shows_its_fault(tmp_path):
    club(tmp_path, "last-sport-only stay-leaves no-negatives error-unticks search-one-page", only_walkers())
    shown = []
    with (
        open_workspace(find_project(tmp_path)) as workspace,
        find_commits(workspace, "HEAD~", "HEAD") as commits,
    ):
        async with open_sides(workspace, commits, (), Random(1), ignore) as sides:
            mirror = Mirror(sides)
            trials = Judge(sides, mirror).form_trials
            for each in (screen(place="/edit/1"), screen(place="/members")):
                trials.screens.offer(each.steps, each)
            while trials.has_work:
                async with mirror.led_by(sides.head) as pairs:
                    await trials.play_some()
                for old, new in pairs[0].together():
                    shown += [f"{new.actions[-1]}: {each}" for each in Noise().compare(old, new)]

    for step, difference in [
        ("Open /edit/1", "Sports"),
        ('Click button "Save and stay"', "/members"),
        ('Click button "Save"', "Fee is not a number"),
        ('Click button "Save"', '"Paid"'),
        ("Press Enter in searchbox", "members"),
    ]:
        assert any(each.startswith(step) and difference in each for each in shown), "\n".join(shown)


def test_the_most_varied_and_the_earliest_screens_take_turns():
    plain, varied = [Line("textbox", "Name")], [Line("textbox", "Name"), Line("combobox", "Level")]
    queue = ScreenQueue()
    for number, lines in enumerate([plain, plain, varied, varied]):
        moment = screen(lines, place=f"/{number}")
        queue.offer(moment.steps, moment)
    assert [queue.take()[0].action.url for _ in range(4)] == ["/2", "/0", "/3", "/1"]
