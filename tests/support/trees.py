"""Trees as a driver with no DOM would give them."""

from itertools import count

from qaloop.core.nodes import Node
from qaloop.screens.places import place_of
from qaloop.screens.view import View

REFS = count()


def node(role, name="", *children, **more):
    return Node(role, name, ref=f"e{next(REFS)}", children=children, **more)


def link(name, url):
    return node("link", name, url=url)


def view(url, *children, patterns=()):
    return View(url, place_of(url, patterns), Node("document", "Shop", children=children))


def table(titles):
    rows = (
        node("row", "", link(title, f"/books/{title}"), node("button", f"Delete {title}")) for title in titles
    )
    return node("table", "", *rows)
