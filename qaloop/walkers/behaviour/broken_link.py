"""A link within the app leads to a page."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.signals import Signal
from qaloop.core.steps import Click
from qaloop.core.text import one_line
from qaloop.core.urls import MAIL_PATH
from qaloop.drivers.protocol import Identity
from qaloop.screens.controls import Control, controls_of
from qaloop.screens.data_guard import guarded
from qaloop.screens.places import address_of, changed_keys, is_in_page, patterns_among, place_of_path
from qaloop.screens.view import read_view
from qaloop.screens.words import destroys, leaves
from qaloop.walkers.failed_request import causes_of
from qaloop.walkers.in_page import blocked_looks
from qaloop.walkers.page_script import Script
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker
from qaloop.walkers.statuses import statuses_of
from qaloop.walkers.wording import sentence

PAGE = Script((Path(__file__).with_suffix(".js"),))
MOST_ASKED = 60
AT_ONCE = 4
MOST_RESTARTS = 3
MOST_OF_ONE_PLACE = 8
MOST_FOLLOWED = 10
GONE = (404, 410)


async def walk(screen: Screen) -> Walk:
    driver = screen.driver
    links = await _links(screen)
    asked = [address for address in links if screen.is_first_time("broken-link", address)][:MOST_ASKED]
    statuses = await _statuses(screen, asked)
    if unanswered := [address for address in asked if address not in statuses]:
        links = await _links(screen)  # The app was started again, so its elements are new.
    statuses = {address: status for address, status in statuses.items() if address in links}
    suspects: dict[str, tuple[Control, Identity]] = {}
    for address, status in statuses.items():
        link, place = links[address]
        if (status is None or _is_broken(status)) and place not in suspects:
            with suppress(ActionError):
                suspects[place] = link, await driver.identify(link.node.ref or "")
    faults, unsure = [], set()
    if "style" in blocked_looks(driver.signals):
        for place, (_, identity) in list(suspects.items()):
            if await PAGE.one(driver, "isMarkedDisabled", identity.id):
                unsure.add(suspects.pop(place)[1].id)
    for index, (place, (link, identity)) in enumerate(list(suspects.items())[:MOST_FOLLOWED]):
        try:
            if index:
                await screen.reset()
            if answer := await _answer_to_click(screen, identity):
                faults.append(_fault(link, identity, place, answer, await _cause(screen, answer)))
        except (ActionError, WriteBlocked):
            unsure.add(identity.id)
    unsure |= {identity.id for _, identity in list(suspects.values())[MOST_FOLLOWED:]}
    doubt = f"The server went down, and gave no answer for {unanswered[0]}." if unanswered else ""
    return Walk(len(screen.only or links), tuple(faults), frozenset(unsure), doubt=doubt)


async def _statuses(screen: Screen, addresses: list[str]) -> dict[str, int | None]:
    """Leaves out an address that brings the server down. The survey opens it too, and tells of that.

    None where the page may not ask, so that only a click can tell.
    """
    statuses: dict[str, int | None] = {}
    signals = screen.driver.signals
    for at_once in (AT_ONCE, *[1] * MOST_RESTARTS):
        statuses |= await statuses_of(screen, addresses, at_once)
        if not (addresses := [each for each in addresses if each not in statuses]):
            break
        signals.append(Signal(kind="no-answer", text="The server went down."))  # So the reset restarts it.
        await screen.reset()
        addresses = addresses[1:] if at_once == 1 else addresses
    return statuses


async def _links(screen: Screen) -> dict[str, tuple[Control, str]]:
    """By address, each with its place."""
    view = await read_view(screen.driver)
    found: dict[str, Control] = {}
    is_a_mail = screen.can_undo and view.url.startswith(MAIL_PATH)  # Resetting and unsubscribing are its job.
    for link in controls_of(view):
        href = link.node.url
        if not href or is_in_page(href):
            continue
        if not is_a_mail and (leaves(link.name, href) or destroys(link.name, href)):
            continue
        if address := address_of(href, view.url, screen.app_url):
            found.setdefault(address.partition("#")[0], link)
    if screen.only:
        names = {(await screen.driver.identify(each)).label.name for each in screen.only}
        found = {key: link for key, link in found.items() if (one_line(link.node.name, 80) or None) in names}
        found = {address: link for address, link in found.items() if await _is_asked_about(screen, link)}
    patterns, copies, links = patterns_among(found), Counter[str](), {}
    for address, link in found.items():
        place = "?".join([place_of_path(address, patterns) or "/", *changed_keys(address, view.url)])
        copies[place] += 1
        if copies[place] <= MOST_OF_ONE_PLACE:
            links[address] = link, place
    return links


async def _is_asked_about(screen: Screen, link: Control) -> bool:
    with suppress(ActionError):
        return (await screen.driver.identify(link.node.ref or "")).id in (screen.only or ())
    return False


async def _answer_to_click(screen: Screen, link: Identity) -> Signal | None:
    """A single-page app may show a page that its server does not know."""
    signals = len(screen.driver.signals)
    async with guarded(screen.driver, screen.can_undo):  # Its script may send a DELETE.
        await screen.driver.perform(Click(target=link.target))
    pages = (each for each in screen.driver.signals[signals:] if each.resource == "document")
    return next((each for each in pages if _is_broken(each.status or 0)), None)


async def _cause(screen: Screen, answer: Signal) -> Signal | None:
    if screen.read_server_log:
        await screen.read_server_log()
    return next(reversed(causes_of(answer, screen.driver.signals)), None)


def _is_broken(status: int) -> bool:
    return status in GONE or status >= 500


def _fault(link: Control, identity: Identity, place: str, answer: Signal, cause: Signal | None) -> Fault:
    status = answer.status
    return Fault(
        kind="missing-page" if status in GONE else "server-error",
        template=place,
        title=sentence(f"{link} leads to {'a missing page' if status in GONE else 'a server error'}"),
        expected="The link opens a page.",
        actual=f"{link.node.url} answers {status}." + (f" The server logs:\n{cause.text}" if cause else ""),
        severity="major",
        culprits=(identity,),
        raised=cause.raised if cause else None,
    )


walker = Walker(
    "broken-link", walk, varies_with_size=False, acts=True, accepts_refusal=True, category="error"
)
