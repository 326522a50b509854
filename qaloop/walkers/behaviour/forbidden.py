"""A control that a user is offered does not end in "forbidden".

A 403 is the right answer to a stale page or a wrong password, so this runs only where it is asked for: the
survey asks after a move that began on a fresh page and met one.
"""

from collections.abc import Iterable
from contextlib import suppress

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.signals import Signal
from qaloop.core.steps import Click
from qaloop.drivers.protocol import Identity
from qaloop.screens.controls import Control, controls_of
from qaloop.screens.data_guard import guarded
from qaloop.screens.places import ANY, address_of, holds_a_record, is_in_page, patterns_among, place_of_path
from qaloop.screens.spots import PRESSED
from qaloop.screens.view import View, read_view
from qaloop.screens.words import leaves, masked
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker
from qaloop.walkers.wording import sentence

NAME = "forbidden"
FORBIDDEN = 403
MOST_TRIED = 20
LINK = "link to "


def refusal_among(signals: Iterable[Signal]) -> Signal | None:
    """Of a page or a write. A script may well ask for more data than its user may see, and do without."""
    refusals = (each for each in signals if each.kind == "failed-request" and each.status == FORBIDDEN)
    return next((each for each in refusals if each.resource == "document" or _is_a_write(each)), None)


def _is_a_write(request: Signal) -> bool:
    return request.resource in ("fetch", "xhr") and not request.text.startswith("GET ")


async def walk(screen: Screen) -> Walk:
    driver, view = screen.driver, await read_view(screen.driver)
    asked: list[tuple[Control, Identity, str]] = []
    for control in controls_of(view):
        is_pressed = control.node.role in PRESSED or "clickable" in control.node.states
        if is_pressed and _is_of_the_kind_asked_for(control, view, screen):
            with suppress(ActionError):
                identity = await driver.identify(control.node.ref or "")
                if identity.id in (screen.only or [identity.id]) and not leaves(
                    control.name, control.node.url
                ):
                    kind = screen.only_fault or await _kind_with_its_copies(control, identity, view, screen)
                    asked.append((control, identity, kind))
    faults: dict[str, Fault] = {}
    doubt = f"Only {MOST_TRIED} controls were tried." if len(asked) > MOST_TRIED else ""
    for turn, (control, identity, kind) in enumerate(asked[:MOST_TRIED]):
        try:
            if turn:
                await screen.reset()
            earlier = len(driver.signals)
            async with guarded(driver, screen.can_undo, [control]):
                await driver.perform(Click(target=identity.target))
        except (ActionError, WriteBlocked) as error:
            doubt = str(error)
            continue
        if refusal := refusal_among(driver.signals[earlier:]):
            faults.setdefault(kind, _fault(kind, control, identity, refusal))
    return Walk(len(view.spots), tuple(faults.values()), doubt=doubt)


def _address(control: Control, view: View, screen: Screen) -> str | None:
    href = control.node.url
    return address_of(href, view.url, screen.app_url) if href and not is_in_page(href) else None


def _kind(control: Control, view: View, screen: Screen, patterns: Iterable[str] = ()) -> str:
    """A link may be named after a record, so it is known by where it leads."""
    if address := _address(control, view, screen):
        return f"{LINK}{place_of_path(address, patterns) or '/'}"
    return _kind_by_name(control)


def _kind_by_name(control: Control) -> str:
    return f"{control.node.role} {masked(control.name)}".strip()


def _is_of_the_kind_asked_for(control: Control, view: View, screen: Screen) -> bool:
    wanted = screen.only_fault
    return not wanted or wanted in (
        _kind(control, view, screen, _patterns_in(wanted)),
        _kind_by_name(control),
    )


def _patterns_in(kind: str) -> list[str]:
    return [kind.removeprefix(LINK)] if ANY in kind else []


async def _kind_with_its_copies(control: Control, identity: Identity, view: View, screen: Screen) -> str:
    """Links of one build are one offer if they share a name, or lead to /people/ann and /people/bob."""
    address, kind, patterns = _address(control, view, screen), _kind(control, view, screen), []
    if not address or control.spot.is_in_frame:
        return kind
    for other in controls_of(view):
        if not (theirs := _address(other, view, screen)) or _kind(other, view, screen) == kind:
            continue
        found = [] if holds_a_record(kind) else patterns_among([address, theirs], least=2)
        found = [each for each in found if not each.startswith(f"/{ANY}")]
        is_a_namesake = bool(control.name) and other.name == control.name
        if (found or is_a_namesake) and await _is_built_like(other, identity, screen):
            if is_a_namesake:
                return _kind_by_name(control)
            patterns += found
    # A record is named before what is done with it, as in /people/ann/edit.
    return _kind(control, view, screen, sorted(patterns, key=lambda each: each.index(ANY)))


async def _is_built_like(control: Control, identity: Identity, screen: Screen) -> bool:
    with suppress(ActionError):
        return (await screen.driver.identify(control.node.ref or "")).template == identity.template
    return False


def _fault(kind: str, control: Control, identity: Identity, refusal: Signal) -> Fault:
    leads_to_many = control.node.url and not is_in_page(control.node.url) and not kind.startswith(LINK)
    return Fault(
        kind=kind,
        template=identity.template if leads_to_many else place_of_path(refusal.url, _patterns_in(kind)),
        title=sentence(f'{control} is offered, but ends in "forbidden"'),
        expected="A user is offered only what they may do.",
        actual=f"{refusal.text}.",
        severity="major",
        culprits=(identity,),
    )


walker = Walker(
    NAME,
    walk,
    varies_with_size=False,
    acts=True,
    is_wanted=lambda _: False,
    fix_removes_culprit=True,
    needs=("requests",),
    category="access",
)
