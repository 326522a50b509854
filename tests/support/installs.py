"""The package as users get it, away from this checkout, and the README's commands for using it."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def examples_in(page):
    """The lines of its `sh` blocks, each as words."""
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)
    return [words for line in "".join(blocks).splitlines() if (words := shlex.split(line, comments=True))]


def readme_examples(program):
    return [words[1:] for words in examples_in(CHECKOUT / "README.md") if words[0] == program]


def copy_source(folder):
    made = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "node_modules")
    return shutil.copytree(CHECKOUT, folder / "source", ignore=made)


def install(folder, *arguments, within=None):
    """Runs a `uv tool install` that keeps to `folder`, and returns the program."""
    places = {"UV_TOOL_DIR": folder / "tools", "UV_TOOL_BIN_DIR": folder / "bin"}
    versions = {"UV_PYTHON": sys.executable, "UV_CONSTRAINT": CHECKOUT / "requirements.lock"}
    subprocess.run([UV, "--quiet", *arguments], cwd=within, env=os.environ | places | versions, check=True)
    return folder / "bin" / "qaloop"


def install_by_the_readme(folder):
    source = copy_source(folder)
    subprocess.run([UV, "--quiet", "build", "--sdist", "--python", sys.executable, source], check=True)
    shutil.unpack_archive(next(source.glob("dist/*.tar.gz")), folder / "unpacked")
    shutil.rmtree(source)
    [arguments], [clone] = readme_examples("uv"), (folder / "unpacked").iterdir()
    program = install(folder, *arguments, within=clone)
    shutil.rmtree(clone)
    return program
