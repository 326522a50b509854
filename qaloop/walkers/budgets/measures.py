"""The script that measures a page, and when it is wanted."""

from pathlib import Path

from qaloop.core.config import WalkersConfig
from qaloop.walkers.page_script import Script

PAGE = Script((Path(__file__).with_suffix(".js"),))


def has_budgets(config: WalkersConfig) -> bool:
    return config.budgets is not None
