"""A short run of `benchmarks/chaos.py`."""

import pytest

from tests.support.nights.chaos import Chaos
from tests.support.nights.shop import ShopModel
from tests.support.projects import commit, go_deep_for


@pytest.mark.long
def test_a_night_keeps_its_promises_under_faults(place):
    faults = ["kill browser", "kill supervisor", "kill app", "429", "kill round", "clock jump", "529"]
    with ShopModel() as model:
        place.env["ANTHROPIC_API_KEY"] = model.key
        chaos = Chaos(place, model, seed=2, stall="2m", calm=(0, 1, 2))
        # If a fault hit the first fix, sequences would take a whole round before the next one.
        go_deep_for(chaos.project, None)
        commit(chaos.project, {})
        chaos.night(8 * 3600, faults, until=chaos.has_fixed)

    assert chaos.broken == []
    assert faults == [] and chaos.totals["fixes"] >= 1
