"""Small git projects for qaloop to test."""

import subprocess

from qaloop.core.config.walkers import ACCESS_CHECKS, DATA_CHECKS
from qaloop.core.plugins import plugin_names
from tests.support.command_line import environment
from tests.support.site import HEAD

STATIC = """
[app]
start = "python3 -m http.server {port} --bind 127.0.0.1"
url = "http://127.0.0.1:{port}/"
"""
NO_SEQUENCES = "[survey]\nsequences = false\ndata_checks = false\n"
SOUND_PAGE = HEAD + "<h1>Shop</h1><button>Buy</button>"
FAULTY_PAGE = HEAD + '<h1>Shop</h1><button id="buy" style="width: 40px; height: 40px"></button>'


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.test")
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.check_output(command, env=environment(), text=True).strip()


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit(folder, files, message="Change"):
    write_files(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", message)
    return git(folder, "rev-parse", "HEAD")


def make_project(folder, files, config=STATIC):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet", "--initial-branch=main")
    commit(folder, {"qaloop.toml": config, **files}, "Begin")
    return folder


def use_model(folder, api):
    with (folder / "qaloop.toml").open("a") as config:
        config.write(f'\n[model]\nbackend = "anthropic"\nbase_url = "{api.url}"\n')


def go_deep_for(folder, patience):
    """A survey's sequences would otherwise take a fifth of the night. With None, there are none."""
    with (folder / "qaloop.toml").open("a") as config:
        config.write(f'\n[survey]\npatience = "{patience}"\n' if patience else f"\n{NO_SEQUENCES}")


def only_walkers(*names):
    """Config that silences the rest, which then cost a test no time."""
    silenced = (name for name in (*plugin_names("walker"), *DATA_CHECKS, *ACCESS_CHECKS) if name not in names)
    return "".join(f'[[walkers.silence]]\nwalker = "{name}"\n' for name in silenced)
