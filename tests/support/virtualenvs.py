"""Real virtualenvs for test projects, filled from this one so that no registry is needed."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from importlib.util import cache_from_source
from pathlib import Path

from packaging.requirements import Requirement


def make_virtualenv(folder, *packages):
    """Returns its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    site_packages = next(folder.glob("lib/*/site-packages"))
    for package in _with_dependencies(packages).values():
        files = [Path(file) for file in package.files if ".." not in file.parts]
        for file in {*files, *(Path(cache_from_source(file)) for file in files if file.suffix == ".py")}:
            is_translation = file.suffix in (".mo", ".po") and "en" not in file.parts
            if not is_translation and (origin := package.locate_file(file)).exists():
                (site_packages / file).parent.mkdir(parents=True, exist_ok=True)
                try:
                    os.link(origin, site_packages / file)
                except OSError:
                    shutil.copy2(origin, site_packages / file)
    return site_packages


def _with_dependencies(names):
    found, waiting = {}, list(names)
    while waiting:
        package = distribution(waiting.pop())
        if found.setdefault(package.name, package) is package:
            needs = map(Requirement, package.requires or ())
            waiting += [each.name for each in needs if not each.marker or each.marker.evaluate({"extra": ""})]
    return found
