"""What says that it is loading comes to an end."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.core.polling import Poll
from qaloop.walkers.blocked import doubt_about_element
from qaloop.walkers.in_page import Suspect, Wording, faults_of
from qaloop.walkers.page_script import Script
from qaloop.walkers.protocol import Screen, Walk, Walker

PAGE = Script((Path(__file__).with_suffix(".js"),))
PATIENCE_SECONDS = 10.0
"""About as long as a person keeps their mind on a wait."""
POLL_SECONDS = 0.25


async def walk(screen: Screen) -> Walk:
    examined, suspects = await _spinners(screen)
    suspects = [each for each in suspects if screen.is_first_time("endless-spinner", each.template)]
    if suspects and (doubt := await doubt_about_element(screen.driver, suspects[0].id)):
        return Walk(examined, doubt=f"The page says that it is loading. {doubt}")
    poll = Poll(PATIENCE_SECONDS, every=POLL_SECONDS)
    while suspects and await poll.again():
        still = {each.template for each in (await _spinners(screen))[1]}
        suspects = [each for each in suspects if each.template in still]
    return Walk(examined, await faults_of(screen, suspects, _word))


async def _spinners(screen: Screen) -> tuple[int, list[Suspect]]:
    answers = await PAGE.each_frame(screen.driver, "spinners")
    suspects = [Suspect(**fields) for answer in answers for fields in answer["suspects"]]
    return sum(answer["examined"] for answer in answers), suspects


def _word(suspects: Sequence[Suspect]) -> Wording:
    sign = suspects[0] if suspects[0].text else "the spinner"
    return Wording(
        title=f"Loading never ends: {sign} stays",
        expected="The content appears, or a message says why it cannot.",
        actual=f"It is still loading after {PATIENCE_SECONDS:.0f} s.",
        severity="major",
    )


walker = Walker("endless-spinner", walk, varies_with_size=False, fix_removes_culprit=True)
