"""Sequences that pass between users, and read their mail."""

from qaloop.core.steps import As, OpenMail
from qaloop.engine.run import run_flow
from qaloop.survey.sequences.chooser import WEIGHTS
from tests.support.club import make_club
from tests.support.projects import only_walkers
from tests.support.sequences import fuzzing


async def test_one_user_edits_what_another_wrote_and_the_mail_about_it_is_followed(tmp_path, monkeypatch):
    for kind in WEIGHTS.keys() - {"send", "as", "mail", "link"}:  # The others would only take time.
        monkeypatch.setitem(WEIGHTS, kind, 1e-6)
    config = "[survey]\ncoverage = false\n" + only_walkers("script-error")
    club = make_club(tmp_path, users=("bob",), extras="wall", faults="bad-edit", config=config)

    async with fuzzing(club) as night:
        player = night.player
        await player.start()
        while len(player.sightings) < 2:  # It raises once the sequence is as long as one may be.
            await night.gestures.make_one()
        edited, mailed = (each.finding for each in player.sightings.values())
        replay = await run_flow(night.context.stage, mailed.flow)

    assert "edited by another" in edited.actual and As in map(type, edited.flow.steps)
    assert "opened from a mail" in mailed.actual and OpenMail in map(type, mailed.flow.steps)
    assert (replay.verdict.result, replay.verdict.step) == ("failed", len(mailed.flow.steps))
