import pytest

from tests.support.fixing import DiffProject


@pytest.fixture
def diff_project(tmp_path):
    return lambda files, fix="": DiffProject(tmp_path, files, fix)
