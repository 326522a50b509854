import pytest

from tests.support.fixing import Study


@pytest.fixture
def study(tmp_path):
    return lambda files, fix="": Study(tmp_path, files, fix)
