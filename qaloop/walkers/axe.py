"""Where axe-core and the code that calls it are."""

from importlib.metadata import distribution
from pathlib import Path

from qaloop.walkers.in_page import DOM

# Found without importing the package, which would import Playwright.
_LIBRARY = distribution("axe-playwright-python").locate_file("axe_playwright_python/axe.min.js")
AXE = (Path(str(_LIBRARY)), DOM / "axe_rules.js")
