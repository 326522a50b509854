"""The folders that ship beside the code."""

from importlib.resources import files
from pathlib import Path


def asset_folder(name: str) -> Path:
    return Path(str(files(f"qaloop.assets.{name}")))
