"""Use an app from Python, with the targets and steps of flows. See docs/flows.md."""

from qaloop.api.app import App, open_app
from qaloop.api.locator import Locator

__all__ = ["App", "Locator", "open_app"]
