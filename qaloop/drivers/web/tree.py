"""The tree of each frame, joined into one."""

from typing import Any

from playwright.async_api import Error, Frame, Page

from qaloop.core.nodes import Bounds, Node
from qaloop.core.text import printable
from qaloop.drivers.web.frames import frames_of, host_id, is_departure, to_window
from qaloop.drivers.web.scripts import call


class TreeReader:
    """Counts refs on through every document, so that none is ever given twice."""

    def __init__(self) -> None:
        self._next_ref = 1

    async def read(self, page: Page) -> Node:
        return await self._document(page.main_frame)

    async def _document(self, frame: Frame) -> Node:
        reply = await call(frame, "tree", self._next_ref)
        self._next_ref = reply["nextRef"]
        inner = {}
        for child in frames_of(frame.page):
            try:
                if child.parent_frame is frame:
                    inner[await host_id(child)] = (await self._document(child)).children
            except Error as error:
                if not is_departure(error):
                    raise
        left, top = (await to_window(frame, [0, 0])).get("point", (0, 0))

        def node(entry: dict[str, Any]) -> Node:
            name, value, url, box = (entry.get(key) for key in ("name", "value", "url", "bounds"))
            return Node(
                role=entry["role"],
                name=printable(name) if name else "",
                value=printable(value) if value else "",
                ref=entry.get("ref"),
                url=url and printable(url),
                states=tuple(entry.get("states", ())),
                bounds=box and Bounds(box[0] + left, box[1] + top, box[2], box[3]),
                children=inner.get(entry.get("frame", "")) or tuple(map(node, entry.get("children", ()))),
            )

        return Node("document", printable(reply["title"]), children=tuple(map(node, reply["nodes"])))
