"""Ships the folders beside `qaloop/` as `qaloop.assets.<folder>`, which pyproject.toml cannot discover."""

from pathlib import Path

from setuptools import find_packages, setup

FOLDERS = ("personas", "prompts", "tracker", "gate", "scheduler", "reports")
ASSETS = {f"qaloop.assets.{folder}": folder for folder in FOLDERS if Path(folder).is_dir()}

setup(
    packages=[*find_packages(include=["qaloop", "qaloop.*"]), *ASSETS],
    package_dir={"qaloop": "qaloop", **ASSETS},
    package_data={"": ["**/*"]},
    exclude_package_data={"": ["*.pyc"]},
)
