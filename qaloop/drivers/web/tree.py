"""Playwright's accessibility snapshot as qaloop's nodes."""

from typing import Any

from playwright.async_api import Page

from qaloop.core.nodes import Bounds, Node
from qaloop.core.text import printable

STATES = ("checked", "disabled", "expanded", "pressed", "selected", "invalid")


async def read_tree(page: Page) -> Node:
    entries = await page.aria_snapshot_json(mode="ai", boxes=True)
    return Node("document", children=tuple(_node(entry) for entry in entries))


def _node(entry: str | dict[str, Any]) -> Node:
    if isinstance(entry, str):
        return Node("text", value=printable(entry))
    states = [state for state in STATES if entry.get(state)]
    if entry["role"] == "generic" and entry.get("cursor") == "pointer":
        states.append("clickable")
    return Node(
        role=entry["role"],
        name=printable(entry.get("name", "")),
        value=printable(entry.get("text", "")),
        ref=entry.get("ref"),
        url=entry.get("url"),
        states=tuple(states),
        bounds=Bounds(**entry["box"]) if "box" in entry else None,
        children=tuple(_node(child) for child in entry.get("children", ())),
    )
