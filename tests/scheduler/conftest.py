import shutil
import tempfile

import pytest

from tests.support.nights.place import Place


@pytest.fixture
def place():
    """Not under `tmp_path`: Chromium's socket must have a short path."""
    place = Place(tempfile.mkdtemp())
    yield place
    place.close()
    shutil.rmtree(place.folder, ignore_errors=True)
