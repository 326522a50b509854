from pathlib import Path

import pytest

from qaloop.drivers.capabilities import OF_A_BROWSER
from tests.drivers.conformance import Conformance, Subject

PAD = Path(__file__).parent.with_name("pad.html")


class TestWeb(Conformance):
    @pytest.fixture
    async def subject(self, show):
        return Subject(await show(PAD), OF_A_BROWSER, lambda: show(PAD))
