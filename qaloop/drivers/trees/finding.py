"""From a target to the entries that it names."""

import re
from unicodedata import normalize

from lxml import etree

from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from qaloop.drivers.capabilities import Unable
from qaloop.drivers.trees.reading import Entry

_NOT_XML = re.compile("[\ufffe\uffff]")
_WORD = re.compile("[a-z]+")


def find(root: Entry, target: Target) -> list[Entry]:
    """In reading order. Unseen matches count only where no match is visible."""
    if target.css:
        raise Unable(f"{target}: css needs a DOM, and this app has none. Use role, name, text or xpath.")
    scopes = find(root, target.within) if target.within else [root]
    found = list(dict.fromkeys(each for scope in scopes for each in _matches(scope, target)))
    found = [each for each in found if each.is_visible] or found
    return found if target.nth is None else found[target.nth : target.nth + 1]


def _matches(scope: Entry, target: Target) -> list[Entry]:
    found = _by_xpath(scope, target) if target.xpath else list(scope.walk())[1:]
    if target.test_id:
        found = [each for each in found if each.widget.test_id == target.test_id]
    if target.role:
        role = "img" if target.role == "image" else target.role
        found = [each for each in found if each.role == role and not each.is_hidden]
    if target.text:
        found = [each for each in found if _squeezed(target.text).lower() in _squeezed(each.text).lower()]
        if not (target.role or target.name or target.test_id or target.xpath):
            found = _innermost(found)
    if target.name:
        name = _squeezed(target.name)
        # GTK 4 says a button's name twice if it comes from a label.
        named = [each for each in found if _squeezed(each.name) in (name, f"{name} {name}")]
        if not target.role:
            return _innermost(named or [each for each in found if _squeezed(each.text) == name])
        return named
    return found


def _squeezed(text: str) -> str:
    return " ".join(normalize("NFC", text).split())


def _innermost(entries: list[Entry]) -> list[Entry]:
    outer = {above for each in entries for above in each.ancestors()}
    return [each for each in entries if each not in outer]


def _by_xpath(scope: Entry, target: Target) -> list[Entry]:
    """Each entry is an element named after its role. Its attributes: name, value, test_id and each state."""
    entries: dict[etree._Element, Entry] = {}

    def as_xml(entry: Entry) -> etree._Element:
        told = {"name": entry.name, "value": entry.value, "test_id": ascii(entry.widget.test_id)[1:-1]}
        told |= {state: "true" for state in entry.widget.states if _WORD.fullmatch(state)}
        attributes = {key: _NOT_XML.sub("", text) for key, text in told.items() if text}
        element = etree.Element(entry.role if _WORD.fullmatch(entry.role) else "generic", attributes)
        element.text = None if entry.children else _NOT_XML.sub("", entry.text)
        element.extend(as_xml(child) for child in entry.children)
        entries[element] = entry
        return element

    try:
        found = as_xml(scope).xpath(target.xpath or "")
    except (etree.XPathError, ValueError) as error:
        raise ActionError(f"{target} is not a valid target: {error}") from error
    if not isinstance(found, list):
        raise ActionError(f"{target} is not a valid target: it gives a value, and no elements.")
    named = (entries[each] for each in found if isinstance(each, etree._Element))
    return [each for each in named if each is not scope]
