"""After logging out, reloading a private page does not show it."""

from collections.abc import Iterator

from qaloop.core.events import NotChecked
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.map import Move
from qaloop.core.steps import Action, As, Click, ExpectHidden, ExpectVisible, Goto, Reload
from qaloop.core.text import one_line
from qaloop.core.urls import has_random_id
from qaloop.core.users import VISITOR, in_words
from qaloop.engine.stage import Stage
from qaloop.screens.controls import Control, controls_of
from qaloop.screens.places import holds_a_record, is_in_page, place_of
from qaloop.screens.view import View
from qaloop.screens.words import destroys, leaves
from qaloop.survey.users.access_findings import access_findings, most_lasting_first, target_of
from qaloop.survey.users.arrival import Arrival
from qaloop.survey.users.pages import Page, Reader
from qaloop.tracker.map import Offer
from qaloop.walkers.protocol import Fault

NAME = "logged-out"
MOST_PAGES = 12


def offers_at(here: Arrival, stage: Stage) -> Iterator[Offer]:
    if not here.has_changed_things and ways_out(here.view):
        user = stage.users.current
        label = f"what {in_words(user)} sees after logging out"
        yield Offer(here.move("access", f"{NAME} {user}", label, check=NAME, queue="data"))


async def make(move: Move, reader: Reader) -> list[Finding]:
    stage, user = reader.stage, reader.stage.users.after(move.route)
    private = await _private_texts(reader, user)
    await reader.act(As(user=user))
    way = [step for step in move.route.steps if isinstance(step, Action) and not isinstance(step, As)]
    for step in way:
        await reader.act(step)
    try:
        if not (private and (clicks := await _log_out(reader))):
            reason = "Logging out could not be followed." if private else "No page was found that is private."
            stage.emit(NotChecked(url=(await reader.here()).view.url, walker=NAME, reason=reason))
            return []
        for address, texts in private.items():
            await reader.act(opening := Goto(url=address))
            await reader.act(Reload())
            page = await reader.here(address)
            if page.shows_most_of(texts) and (found := await target_of(most_lasting_first(texts), stage)):
                before = (*stage.users.opening(user), opening, ExpectVisible(target=found[1]))
                flow = Flow(steps=(*before, *way, *clicks, opening, Reload(), ExpectHidden(target=found[1])))
                return await _findings(stage, reader.lasting(flow), page, found[0])
        return []
    finally:
        reader.start_afresh()


async def _private_texts(reader: Reader, user: str) -> dict[str, list[str]]:
    """By address, for the pages that a visitor is kept from."""
    known = (
        each
        for each in reader.mapped_for(user)
        if not (has_random_id(each) or leaves("", each) or destroys("", each))
    )
    by_place = {place_of(address): address for address in known}
    records_first = sorted(by_place, key=lambda place: not holds_a_record(place))
    private = {}
    for address in list(dict.fromkeys([reader.stage.home.url, *map(by_place.__getitem__, records_first)]))[
        :MOST_PAGES
    ]:
        own, visitors = await reader.read(user, address), await reader.read(VISITOR, address)
        if not own.is_an_error and own.texts and not visitors.shows_most_of(own.texts):
            private[address] = [text for text in own.texts if not visitors.shows(text)]
    return private


async def _log_out(reader: Reader) -> list[Click]:
    """With the click that confirms it, where the app asks. None if it did nothing, or left the app."""
    driver, clicks, known = reader.stage.driver, list[Click](), set[str]()
    start = view = (await reader.here()).view
    earlier = len(driver.signals)
    while len(clicks) < 2 and (ways := [each for each in ways_out(view) if each.key not in known]):
        known |= {each.key for each in ways}
        clicks.append(Click(target=(await driver.identify(ways[0].node.ref or "")).target))
        await reader.act(clicks[-1])
        view = (await reader.here()).view
    signals = driver.signals[earlier:]
    is_blocked = any(
        each.kind == "blocked-origin" and each.resource in ("document", "fetch", "xhr") for each in signals
    )
    has_asked = any(each.kind == "write" for each in signals) or view.url != start.url
    # It asks in words that are not known: in a dialog, or on a page of its own.
    is_open = any(spot.is_in_dialog for spot in view.spots) or (
        len(clicks) == 1 and _has_new_button(start, view) and leaves("", view.url)
    )
    return (
        []
        if is_blocked or is_open or not (has_asked or view.content != start.content or _was_a_link(start))
        else clicks
    )


def _has_new_button(before: View, after: View) -> bool:
    known = {each.key for each in controls_of(before)}
    return any(each.node.role == "button" and each.key not in known for each in controls_of(after))


def _was_a_link(view: View) -> bool:
    """One that is followed and leads back to the same page has done its work, or should have."""
    return any(each.node.url and not is_in_page(each.node.url) for each in ways_out(view)[:1])


def ways_out(view: View) -> list[Control]:
    """One in a row may end some other session, as in a list of devices."""
    return [
        each for each in controls_of(view) if leaves(each.name, each.node.url) and not each.spot.is_in_row
    ]


async def _findings(stage: Stage, flow: Flow, page: Page, text: str) -> list[Finding]:
    who = in_words(stage.users.after(flow))
    fault = Fault(
        kind="still-shown",
        template="logout",
        title=f"After {who} logs out, {page.asked} still shows their page",
        expected="It shows what it shows to a visitor.",
        actual=f'Loaded anew, it still shows "{one_line(text, 80)}".',
        severity="critical",
    )
    return await access_findings(
        stage, NAME, flow, page.asked, fault, "That control may not be meant to log out."
    )
