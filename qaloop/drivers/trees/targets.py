"""Finding the entries that a target names, and choosing a target for an entry."""

import re
from collections.abc import Iterator
from unicodedata import normalize

from lxml import etree

from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.core.urls import without_ids
from qaloop.drivers.capabilities import Unable
from qaloop.drivers.protocol import Identity
from qaloop.drivers.trees.snapshots import Entry, headline
from qaloop.drivers.trees.widgets import ROWS

_NOT_XML = re.compile("[\ufffe\uffff]")
_WORD = re.compile("[a-z]+")

MAX_LABEL = 80
"""A longer name or text is content rather than a label."""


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
        fields = {"name": entry.name, "value": entry.value, "test_id": ascii(entry.widget.test_id)[1:-1]}
        fields |= {state: "true" for state in entry.widget.states if _WORD.fullmatch(state)}
        attributes = {key: _NOT_XML.sub("", text) for key, text in fields.items() if text}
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


def identify(root: Entry, entry: Entry) -> Identity:
    """The simplest target that finds this entry, and nothing else, after a clean start."""
    name, text = one_line(entry.name, MAX_LABEL), one_line(entry.text, MAX_LABEL)
    label = Target(role=entry.role, name=name) if name else Target(role=entry.role, text=text or None)
    fallback = None
    for target in _candidates(entry):
        found = find(root, target)
        if found == [entry]:
            return Identity(entry.ref, label, target, _template(entry))
        if entry in found and not fallback:
            fallback = target.model_copy(update={"nth": found.index(entry)})
    if not fallback:
        raise ActionError(f"No target finds {label} again.")
    return Identity(entry.ref, label, fallback, _template(entry))


def _candidates(entry: Entry) -> Iterator[Target]:
    plain = list(_plain(entry))
    row = next((each for each in entry.ancestors() if each.role in ROWS), None)
    within = []
    if row and (words := _label(headline(row.widget))):
        within.append(Target(role=row.role, **{"name" if row.name else "text": words}))
    for above in entry.ancestors():
        if above.parent and above.role != "generic" and above.role not in ROWS:
            within.append(Target(role=above.role, name=_label(above.widget.name)))
    bare = Target(role=entry.role)
    scoped = [(plain or [bare])[0].model_copy(update={"within": each}) for each in within]
    # In a list, "the only Delete button" stops being so with the next item.
    yield from [*scoped[:1], *plain, *scoped[1:]] if row and entry.name else [*plain, *scoped]
    yield bare


def _plain(entry: Entry) -> Iterator[Target]:
    if name := _label(entry.widget.name):
        yield Target(role=entry.role, name=name)
    if entry.widget.test_id:
        yield Target(test_id=entry.widget.test_id)
    if not entry.name and (text := one_line(entry.text.partition("\n")[0], MAX_LABEL).removesuffix("…")):
        yield Target(text=text) if entry.role == "text" else Target(role=entry.role, text=text)


def _label(text: str) -> str | None:
    """None for what is too long, or holds a secret."""
    line = " ".join(text.split())
    return line if line and one_line(line, MAX_LABEL) == line else None


def _template(entry: Entry) -> str:
    """A description that all copies of a repeated element share. Names inside a row are left out."""
    path = [
        each
        for each in (entry, *entry.ancestors())
        if each.parent and (each is entry or each.role != "generic")
    ]

    def part(each: Entry) -> str:
        is_data = any(above.role in ROWS for above in (each, *each.ancestors()))
        words = each.widget.test_id or ("" if is_data else each.name)
        return f"{each.role} {without_ids(one_line(words, 40))}".strip()

    return " > ".join(part(each) for each in reversed(path[:3]))
