"""Enter in a form's field submits the form."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.core.steps import Press, Type
from qaloop.screens.data_guard import guarded
from qaloop.screens.filling import hint_for
from qaloop.screens.values import value_for
from qaloop.screens.words import SUBMITTING
from qaloop.walkers.blocked import doubt_about_element
from qaloop.walkers.effects import has_effect
from qaloop.walkers.in_page import Suspect, Wording, faults_of
from qaloop.walkers.keyboard.tabbing import HERE
from qaloop.walkers.page_script import Script
from qaloop.walkers.protocol import Screen, Walk, Walker

PAGE = Script((HERE / "stops.js", Path(__file__).with_suffix(".js")))
MOST_FORMS = 4


async def walk(screen: Screen) -> Walk:
    found = await PAGE.all(
        screen.driver, "formsToEnter", screen.only and sorted(screen.only), SUBMITTING.pattern
    )
    forms = [[Suspect(**fields) for fields in form] for form in found]
    ignored: list[Suspect] = []
    unsure: set[str] = set()
    for fields in forms[:MOST_FORMS]:
        if not screen.is_first_time("enter-submits", fields[0].template, *(each.text for each in fields)):
            continue
        # One field may keep Enter for itself, as a filter does. A stray button takes it from every field.
        for field in fields[:1] if fields[0].facts["stray"] else fields:
            async with guarded(screen.driver, screen.can_undo):  # The page's own script may send it.
                verdict = await _is_ignored(screen, field)
            if verdict is None:
                unsure.add(field.id)
            if not verdict:
                break
        else:
            ignored.append(fields[0])
    return Walk(len(forms), await faults_of(screen, ignored, _word), frozenset(unsure))


async def _is_ignored(screen: Screen, field: Suspect) -> bool | None:
    driver = screen.driver
    if not await PAGE.one(driver, "isOnPage", field.id) or await doubt_about_element(driver, field.id):
        return None
    target = (await driver.identify(field.id)).target
    if not any(each.value for each in await driver.find(target)):
        text = value_for("textbox", field.text, await hint_for(driver, field.id), is_awkward=False)
        await driver.perform(Type(target=target, text=text))
    if not await PAGE.one(driver, "beginEnter", field.id, field.facts["main"]):
        return None
    did_something = await has_effect(driver, Press(key="Enter"))
    ended = await PAGE.one(driver, "endEnter")
    return bool(ended and not ended["isSubmitted"] and (ended["isStrayPressed"] or not did_something))


def _word(suspects: Sequence[Suspect]) -> Wording:
    field = suspects[0]
    stray = field.facts["stray"]
    return Wording(
        title=f"Enter in {field} does not submit the form",
        expected=f'Enter does what the button "{field.facts["button"]}" does.',
        actual=f'Enter goes to the button "{stray}", which comes first.' if stray else "Nothing happens.",
        severity="minor",
    )


walker = Walker("enter-submits", walk, varies_with_size=False, acts=True, category="usability")
