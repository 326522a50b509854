"""Routes that hold no random id, and so still lead somewhere after the next seed."""

from qaloop.core.flow import Flow
from qaloop.core.steps import AnyStep, Click, Goto
from qaloop.core.urls import has_random_id
from qaloop.screens.links import hrefs_on, lasting_link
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
        for href in filter(has_random_id, hrefs := hrefs_on(view)):
            if (address := address_of(href, view.url, self._app_url)) and address not in self._ways:
                self._ways[address] = (*self.of(route).steps, Click(target=lasting_link(href, hrefs)))
