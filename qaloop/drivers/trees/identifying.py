"""The plainest target that finds an entry, and nothing else, after a clean start."""

from collections.abc import Iterator

from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.core.urls import without_ids
from qaloop.drivers.protocol import Identity
from qaloop.drivers.trees.finding import find
from qaloop.drivers.trees.reading import Entry, headline
from qaloop.drivers.trees.widgets import ROWS

MAX_LABEL = 80
"""A longer name or text is content rather than a label."""


def identify(root: Entry, entry: Entry) -> Identity:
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
    """Names tell the parts of a screen apart, but inside a row they are data."""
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
