"""Comparing two commits on a flow with several users."""

from tests.support.club import SERVER, be, enter, make_club, press, sees
from tests.support.diffs import compared, flow_file, listed
from tests.support.projects import commit, only_walkers

BARE = "[survey]\ncoverage = false\n" + only_walkers()


async def test_a_flow_shows_that_one_user_no_longer_sees_what_another_wrote(tmp_path):
    root = make_club(tmp_path / "club", users=("bob",), extras="wall", config=BARE)
    steps = [enter("Text", "Choir at six"), press("Save"), be("bob"), sees("Choir at six")]
    commit(root, {"qa/flows/wall.json": flow_file(*steps)})
    shown = "escape(wall.get('text', ''))"
    commit(root, {"server.py": SERVER.replace(shown, f"{shown} * (wall.get('author') == self.user)")})

    comparison = await compared(root, minutes=0)  # One flow is run whatever the time.

    assert listed(comparison) == [("bug", "A flow fails: wall")]
    assert "Go on as bob" in comparison.entries[0].steps
