import pytest

from tests.support.tickets import tracker_in


@pytest.fixture
def tracker(tmp_path):
    return tracker_in(tmp_path)
