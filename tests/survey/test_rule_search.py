from datetime import timedelta
from types import SimpleNamespace

import pytest

from qaloop.core.events import RuleTried
from qaloop.survey.rule_search import _seconds_allowed


@pytest.mark.parametrize(
    ("cases", "proving", "allowed"), [(0, 40, 100), (0, 500, 120), (1, 40, 60), (0, 0, 60)]
)
def test_a_rule_with_no_case_gets_back_the_time_that_proofs_took(cases, proving, allowed):
    tried = [RuleTried(rule="Broken", cases=1, ticket=1), RuleTried(rule="Other", cases=cases)]
    rules = SimpleNamespace(results=lambda: tried, seconds_proving=proving)
    assert _seconds_allowed(timedelta(minutes=1), rules) == allowed
