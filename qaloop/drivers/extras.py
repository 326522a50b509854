"""The packages that only native apps need."""

from importlib.util import find_spec

from qaloop.core.errors import CannotRun


def require_extra(module: str) -> None:
    if not find_spec(module):
        raise CannotRun(f'This driver needs {module}. Install the extra: `uv tool install ".[desktop]"`.')
