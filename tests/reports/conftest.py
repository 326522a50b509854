import pytest

from tests.support.mornings import busy_morning


@pytest.fixture
def morning(tmp_path):
    return busy_morning(tmp_path)
