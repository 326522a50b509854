"""Clones of the user's repository, which borrow its objects and use its filters."""

import shlex
import shutil
from pathlib import Path

from qaloop.sandbox.git import Repository, git

ALTERNATES = "objects/info/alternates"

_UPLOAD_PACK = "git -c 'safe.directory=*' upload-pack"
"""Git trusts the checkout already, but would want a second `safe.directory` entry for its git folder."""
_WITH_STORES = ("filter.lfs.", "filter.annex.")
"""These filters keep files in the repository that they run in, so they never run in the user's."""


def clone(origin: Path, folder: Path, *flags: str) -> None:
    """Nothing is checked out."""
    sharing = ("--quiet", "--shared", "--no-checkout", f"--upload-pack={_UPLOAD_PACK}")
    git(folder.parent, "clone", *sharing, *flags, str(origin), str(folder))
    git_folder, users = folder if "--bare" in flags else folder / ".git", Repository(origin)
    common = (origin / users.run("rev-parse", "--git-common-dir").removesuffix("\n")).resolve()
    # Git does not share with a shallow clone by itself.
    (git_folder / ALTERNATES).write_text(f"{common / 'objects'}\n", errors="surrogateescape")
    _copy_info("attributes", users, git_folder)
    if (storage := common / (users.ask("config", "lfs.storage") or "lfs")).is_dir():
        # After `git lfs install --local`, only the repository's own config names the filter.
        _configure(git_folder, {"lfs.storage": str(storage), **users.config(r"^filter\.lfs\.")})
    is_sparse = users.ask("config", "--type=bool", "core.sparseCheckout") == "true"
    if is_sparse and is_partial(origin) and "--bare" not in flags:
        # The files outside a sparse checkout were never downloaded.
        _copy_info("sparse-checkout", users, git_folder)
        _configure(git_folder, users.config(r"^core\.sparsecheckout"))


def is_partial(repository: Path) -> bool:
    return bool(Repository(repository).config(r"^remote\..*\.promisor$"))


def filters_of(origin: Path) -> tuple[str, ...]:
    """The settings with which a clone uses that repository's filters, such as git-crypt's.

    Each runs in the user's checkout: its keys are there, and a fixer cannot change its script there.
    """
    enter = f"cd {shlex.quote(str(origin))} || exit; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; "
    # Git fills in `%f`, except in a long-running filter's command.
    before = {"clean": enter.replace("%", "%%"), "smudge": enter.replace("%", "%%"), "process": enter}
    return tuple(
        f"{name}={before.get(name.rpartition('.')[2], '')}{value}"
        for name, value in Repository(origin).config(r"^filter\.").items()
        if value and not name.startswith(_WITH_STORES)
    )


def _copy_info(name: str, users: Repository, git_folder: Path) -> None:
    if (file := users.git_path(f"info/{name}")).is_file():
        (git_folder / "info").mkdir(exist_ok=True)
        shutil.copyfile(file, git_folder / "info" / name)


def _configure(git_folder: Path, settings: dict[str, str]) -> None:
    for name, value in settings.items():
        git(git_folder.parent, "config", f"--file={git_folder / 'config'}", name, value)
