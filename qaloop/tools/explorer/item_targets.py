"""A target for an element whose text is wrong. It must still find it once the text is put right."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher

from qaloop.core.nodes import Element, Node
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Driver

ITEMS = ("row", "listitem", "treeitem", "article")
LONGEST_HEADLINE = 80
ALIKE = 0.6
"""A wanted text that is this like an item's headline is about the headline itself."""


async def lasting_target(
    driver: Driver, role: str, element_id: str, wanted: str, is_right: Callable[[str], bool]
) -> Target | None:
    """By the content of its item, since other data moves items about. Else by its place.

    A claim about order stays with the place: another element has the right text already.
    """
    alike = await driver.find(Target(role=role))
    if not (own := next((each for each in alike if each.id == element_id), None)):
        return None
    by_place = Target(role=role, nth=alike.index(own) if alike[1:] else None)
    if any(is_right(each.text) for each in alike if each is not own):
        return by_place
    if role in ITEMS:
        return await _item(driver, role, own, wanted) or by_place
    return await _part_of_an_item(driver, role, own) or by_place


def role_of(tree: Node, ref: str) -> str:
    return next((node.role for node in tree.walk() if node.ref == ref), "generic")


async def _item(driver: Driver, role: str, item: Element, wanted: str) -> Target | None:
    headline = _headline(item)
    is_about_it = SequenceMatcher(None, headline.casefold(), wanted.casefold()).ratio() >= ALIKE
    has_more = headline != " ".join(item.text.split())
    if headline.casefold() in wanted.casefold() or (has_more and not is_about_it):
        return await _named(driver, role, item)
    return None


async def _part_of_an_item(driver: Driver, role: str, part: Element) -> Target | None:
    for item_role in ITEMS:
        for item in await driver.find(
            Target(role=item_role, text=_headline(part) or part.text.strip() or None)
        ):
            if _headline(item) in " ".join(part.text.split()):
                continue  # The headline is the very text that is wrong.
            if within := await _named(driver, item_role, item):
                inside = [each.id for each in await driver.find(Target(role=role, within=within))]
                if part.id in inside:
                    return Target(role=role, within=within, nth=inside.index(part.id) if inside[1:] else None)
    return None


async def _named(driver: Driver, role: str, item: Element) -> Target | None:
    if not (headline := _headline(item)):
        return None
    target = Target(role=role, text=headline)
    return target if [each.id for each in await driver.find(target)] == [item.id] else None


def _headline(item: Element) -> str:
    """Its first cell or line that has a letter."""
    pieces = (" ".join(each.split()) for each in item.cells or item.text.splitlines())
    return next((each[:LONGEST_HEADLINE] for each in pieces if re.search(r"[^\W\d_]", each)), "")
