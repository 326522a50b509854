import pytest

from qaloop.core.targets import Target
from qaloop.drivers.capabilities import OF_A_BROWSER
from tests.drivers.conformance import Conformance, Subject
from tests.support.driving import button

PAGE = """<meta name="color-scheme" content="light dark"><input aria-label="Amount">
<button onclick="out.textContent = 'Added'">Add</button><button>Other</button><p id="out"></p>"""


class TestWeb(Conformance):
    @pytest.fixture
    async def subject(self, show):
        targets = button("Add"), Target(text="Added"), Target(role="textbox"), Target(role="button")
        return Subject(await show(PAGE), OF_A_BROWSER, *targets, restart=lambda: show(PAGE))
