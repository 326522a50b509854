"""Each image can be drawn. One whose request fails is the failed-request walker's."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from qaloop.core.steps import Action, Upload
from qaloop.walkers.in_page import Suspect, Wording, faults_of
from qaloop.walkers.page_script import Script
from qaloop.walkers.protocol import Screen, Walk, Walker
from qaloop.walkers.wording import and_others, sentence

PAGE = Script((Path(__file__).with_suffix(".js"),))


async def walk(screen: Screen) -> Walk:
    answers = await PAGE.each_frame(screen.driver, "undrawnImages")
    suspects = [Suspect(**fields) for answer in answers for fields in answer["suspects"]]
    unanswered = {signal.url for signal in screen.driver.signals if signal.resource == "image"}
    # An image that is sent on to another origin is blocked under that other address.
    is_diverted = any(
        each.kind == "blocked-origin" and each.resource == "image" for each in screen.driver.signals
    )
    broken = [each for each in suspects if each.facts["url"] not in unanswered and not is_diverted]
    examined = sum(answer["examined"] for answer in answers)
    if broken and any(map(_uploads_no_picture, screen.actions)):
        return Walk(examined, (), doubt="An image may be showing an uploaded file that is no picture.")
    return Walk(examined, await faults_of(screen, broken, _word))


def _uploads_no_picture(action: Action) -> bool:
    if not isinstance(action, Upload) or action.data is None:
        return False
    try:
        Image.open(BytesIO(action.data))
    except UnidentifiedImageError:
        return True
    return False


def _word(suspects: Sequence[Suspect]) -> Wording:
    return Wording(
        title=sentence(f"{suspects[0]} is broken"),
        expected="The image is shown.",
        actual=f"{suspects[0].facts['url']} holds no picture." + and_others(suspects),
        severity="minor",
    )


walker = Walker("broken-image", walk, varies_with_size=False, category="error")
