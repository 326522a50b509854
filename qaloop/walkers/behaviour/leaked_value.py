"""No value that only a programmer should see, such as NaN, stands where a real one belongs."""

import re
from contextlib import suppress
from pathlib import Path

from qaloop.core.errors import ActionError
from qaloop.core.text import one_line
from qaloop.drivers.protocol import Identity
from qaloop.screens.spots import Spot
from qaloop.screens.view import read_view
from qaloop.screens.words import masked
from qaloop.walkers.blocked import doubt_about_anything, doubt_about_element
from qaloop.walkers.page_script import Script
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker

PAGE = Script((Path(__file__).with_suffix(".js"),))
LONGEST_LABEL = 10
"""In words. Anything longer is prose, which may speak of such values."""

_VALUE = r"(?P<value>NaN|undefined)"
_QUOTES = "\"'`“‘«"
ANYWHERE = [
    re.compile(rf"(?<![{_QUOTES}])(?P<value>\[object [A-Z]\w+\])"),
    re.compile(r"[$€£¥] ?(?P<value>NaN|undefined|null|Infinity)\b"),
    re.compile(r"\b(?P<value>NaN|undefined|Infinity)(%| ?[€£]|[/:.-](NaN|undefined))"),
]
IN_A_LABEL = [
    re.compile(rf"(?<![{_QUOTES}])(?P<value>Invalid Date)\b"),
    re.compile(rf"(^|[:,(#] ?|\b(by|of|from|for|Hello|Hi|Welcome|back) ){_VALUE}[.!)]?($| undefined| of )"),
    re.compile(
        r"(^|: |\b(have|has|of|in|Showing|Found|Updated|Page) )(?P<value>NaN) (?!is |means |and |or |values)"
    ),
    re.compile(r"(^|\b(have|has|Showing|Found) )(?P<value>undefined) (?!is |means |values|variables)\w+s\b"),
    re.compile(r"(?P<value>\{\{ ?[\w.]+ ?\}\}|\$\{[\w.]+\})"),
]
OUTSIDE_DATA = re.compile(
    r"(\b(Hello|Hi|Welcome|back),? |\b(by|as) |^[A-Z][\w ]*: )(?P<value>null)[.!]?$|^null null$"
)
"""In a table or beside code, null is an honest value."""
TECHNICAL = re.compile(r"\b(SQL|JSON|JavaScript|TypeScript|dataframe|database|schema|API)\b", re.I)


async def walk(screen: Screen) -> Walk:
    view = screen.view or await read_view(screen.driver)
    texts = [(spot, text) for spot in view.spots for text in (spot.node.name, spot.node.value) if text]
    leaks = [(spot, text, value) for spot, text in texts if (value := _leak_in(text, spot))]
    code = " ".join(await PAGE.all(screen.driver, "codeSamples")) if leaks else ""
    is_technical = bool(leaks) and any(TECHNICAL.search(text) for text in (view.tree.name, *view.headings))
    faults: dict[str, Fault] = {}
    doubt = ""
    for spot, text, value in leaks:
        is_bare = text.strip() == value or value[0] in "n{$"
        if value not in code and not (is_technical and is_bare):
            fault = await _fault(screen, spot, text, value)
            if not (why := await _doubt_about(screen, fault, value)):
                faults.setdefault(fault.kind + fault.template, fault)
            elif screen.only_fault in (None, fault.kind):
                doubt = f"{fault.title}. {why}"
    return Walk(len(texts), tuple(faults.values()), doubt=doubt)


async def _doubt_about(screen: Screen, fault: Fault, value: str) -> str:
    if value[0] in "{$":  # A library that was not loaded leaves its placeholders, and no error.
        return doubt_about_anything(screen.driver)
    return await doubt_about_element(screen.driver, next((each.id for each in fault.culprits), None))


def _leak_in(text: str, spot: Spot) -> str | None:
    signs = list(ANYWHERE)
    if len(text.split()) <= LONGEST_LABEL:
        signs += IN_A_LABEL if {"table", "grid"} & set(spot.context) else [*IN_A_LABEL, OUTSIDE_DATA]
    return next((found["value"] or "null" for sign in signs if (found := sign.search(text))), None)


async def _fault(screen: Screen, spot: Spot, text: str, value: str) -> Fault:
    culprits: tuple[Identity, ...] = ()
    with suppress(ActionError):
        culprits = (await screen.driver.identify(spot.node.ref),) if spot.node.ref else ()
    template = culprits[0].template if culprits else masked(text)
    return Fault(
        kind=f"{value} in {template.rpartition(' > ')[2]}",
        template=template,
        title=f'The screen shows "{value}" in place of a value'
        + (f': "{one_line(text, 50)}"' if text != value else ""),
        expected="A real value is shown, or words that say there is none.",
        actual=f'It reads "{one_line(text)}".',
        severity="major",
        culprits=culprits,
    )


walker = Walker("leaked-value", walk, varies_with_size=False, fix_removes_culprit=True, needs=())
