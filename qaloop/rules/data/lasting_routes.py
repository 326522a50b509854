"""Routes that hold no random id, and so still lead somewhere after the next seed."""

import json

from qaloop.core.flow import Flow
from qaloop.core.steps import AnyStep, Click, Goto
from qaloop.core.targets import Target
from qaloop.core.urls import around_ids, has_random_id
from qaloop.screens.places import address_of
from qaloop.screens.view import View


class LastingRoutes:
    def __init__(self, app_url: str) -> None:
        self._app_url = app_url
        self._ways: dict[str, tuple[AnyStep, ...]] = {}

    def of(self, route: Flow) -> Flow:
        """Where it opens an address with a random id, it clicks the link at that place instead."""
        steps = (
            self._ways.get(step.url, (step,)) if isinstance(step, Goto) else (step,) for step in route.steps
        )
        return route.model_copy(update={"steps": sum(steps, ())})

    def note_links(self, view: View, route: Flow) -> None:
        hrefs = [node.url for node in view.tree.walk() if node.role == "link" and node.url]
        for at, href in enumerate(hrefs):
            address = address_of(href, view.url, self._app_url) if has_random_id(href) else None
            if address and address not in self._ways:
                start, end = around_ids(href)
                css = "a" + "".join(
                    f"[href{sign}={json.dumps(part)}]" for sign, part in (("^", start), ("$", end)) if part
                )
                nth = sum(each.startswith(start) and each.endswith(end) for each in hrefs[:at])
                self._ways[address] = (
                    *self.of(route).steps,
                    Click(target=Target(role="link", css=css, nth=nth)),
                )
