"""A process that reads and operates the tree with xa11y, which takes its bus from the environment.

Each line on standard input is a request in JSON, and gets one line as its answer.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import xa11y

MOST_NODES = 5000
STATES = ("focused", "selected", "expanded", "modal", "editable", "enabled", "visible", "active")


class Reader:
    def __init__(self) -> None:
        self._elements: list[xa11y.Element] = []
        self._pool = ThreadPoolExecutor(8)  # Each element takes a dozen trips over the bus.

    def read(self, pids: list[int] | None) -> list[dict[str, Any]]:
        """The windows of those processes, or of all."""
        self._elements = []
        apps = [app for app in xa11y.App.list() if pids is None or app.pid in pids]
        level = windows = [self._node(window) for app in apps for window in app.as_element().children()]
        while level and len(self._elements) < MOST_NODES:
            elements = [self._elements[node["number"]] for node in level]
            for node, children in zip(level, self._pool.map(xa11y.Element.children, elements), strict=True):
                node["children"] = [self._node(each) for each in children]
            level = [child for node in level for child in node["children"]]
        return windows

    def act(self, number: int, action: str, arguments: list[Any]) -> bool:
        """False if that element cannot."""
        try:
            getattr(self._elements[number], action)(*arguments)
        except xa11y.ActionNotSupportedError:
            return False
        return True

    def _node(self, element: xa11y.Element) -> dict[str, Any]:
        number, box = len(self._elements), element.bounds
        self._elements.append(element)
        return {
            "number": number,
            "role": element.role,
            "raw": element.raw,
            "name": element.name or "",
            "description": element.description or "",
            "value": element.value or "",
            "checked": element.checked == "on",
            "actions": element.actions,
            "box": box and [box.x, box.y, box.width, box.height],
            **{state: getattr(element, state) for state in STATES},
            "children": [],
        }


def main() -> None:
    reader = Reader()
    for line in sys.stdin:
        verb, *arguments = json.loads(line)
        try:
            answer = {"answer": getattr(reader, verb)(*arguments)}
        except (xa11y.XA11yError, IndexError) as error:
            answer = {"error": str(error)}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
