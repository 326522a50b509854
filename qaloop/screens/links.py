"""Finding a link again when the id in its address is another."""

import json

from qaloop.core.targets import Target
from qaloop.core.urls import around_ids
from qaloop.screens.view import View


def hrefs_on(view: View) -> list[str]:
    return [node.url for node in view.tree.walk() if node.role == "link" and node.url]


def lasting_link(href: str, hrefs: list[str]) -> Target:
    """By what stands around its ids, and by its place among the links that share that."""
    start, end = around_ids(href)
    css = "a" + "".join(
        f"[href{sign}={json.dumps(part)}]" for sign, part in (("^", start), ("$", end)) if part
    )
    nth = sum(each.startswith(start) and each.endswith(end) for each in hrefs[: hrefs.index(href)])
    return Target(role="link", css=css, nth=nth)
