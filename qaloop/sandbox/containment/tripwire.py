"""Detects what an uncontained command changed outside its sandbox.

The system does not say who changed a file. So a change counts if the file is a sensitive one that people
seldom edit, or if the sandbox's commands or code name it. Temporary folders and caches are ignored.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from qaloop.sandbox.containment.named_paths import words_of
from qaloop.sandbox.files import FileStamp, stamp_of, stamps_under
from qaloop.sandbox.git import ask_git

_SENSITIVE_IN_HOME = (
    ".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".gitconfig", ".npmrc",
    ".pypirc", ".ssh/authorized_keys", ".ssh/config", ".config/git/config", ".config/fish/config.fish",
    ".local/bin", ".cargo/bin", ".config/autostart", ".config/systemd/user", "Library/LaunchAgents",
)  # fmt: skip
_IGNORED_FOLDERS = frozenset({".git", ".qaloop", "node_modules", "__pycache__", "target", ".next"})


class Tripwire:
    def __init__(self, checkout: Path, tree: Path, installations: Iterable[Path], commands: str = "") -> None:
        """Takes the first snapshot. `installations` are the folders that `commands` run programs from."""
        self._checkout, self._tree, self._commands = checkout, tree, commands
        self._sensitive = [
            *(Path.home() / part for part in _SENSITIVE_IN_HOME),
            checkout / ".git" / "hooks",
            *(folder for each in installations for folder in each.glob("lib/*/site-packages")),
        ]
        named = (Path(word) for word in words_of(commands) if word.startswith("/"))
        self._named = [path for path in named if not _is_temporary(path, tree)]
        self._before = self._snapshot()

    def tripped(self) -> tuple[Path, ...]:
        """The files that count as changed since the last call."""
        before, now = self._before, self._snapshot()
        self._before = now
        changed = sorted(path for path in {*before, *now} if before.get(path) != now.get(path))
        text = "\n".join((self._commands, self._mentions())) if changed else ""
        return tuple(path for path in changed if self._is_sensitive(path) or self._is_named(path, text))

    def _snapshot(self) -> dict[Path, FileStamp]:
        entries = [*self._sensitive, *self._named]
        for folder in (Path.home(), *self._sensitive):
            with suppress(OSError):
                entries += [each for each in folder.iterdir() if folder != Path.home() or each.is_file()]
        in_checkout = stamps_under(self._checkout, skips=_is_ignored)
        return dict(_stamps(entries)) | {self._checkout / path: stamp for path, stamp in in_checkout.items()}

    def _is_sensitive(self, path: Path) -> bool:
        return path.name != "__pycache__" and (path in self._sensitive or path.parent in self._sensitive)

    def _is_named(self, path: Path, text: str) -> bool:
        folder = self._checkout if path.is_relative_to(self._checkout) else path.parent
        ends = (f"{folder}{end}" for end in "'\" \n")  # As in `cd FOLDER && touch NAME`.
        quoted = str(path) in text.replace("'", "").replace('"', "")
        return quoted or any(
            end in line + "\n" and path.name in line for end in ends for line in text.splitlines()
        )

    def _mentions(self) -> str:
        """The lines of the work tree that name the user's folders."""
        folders = ("-e", str(self._checkout), "-e", str(Path.home()))
        return ask_git(self._tree, "grep", "--untracked", "-I", "-h", "-F", *folders) or ""


def tripped_notice(purpose: str, changed: Sequence[Path]) -> str:
    more = f" and {len(changed) - 5} more" if len(changed) > 5 else ""
    shown = ", ".join(map(str, changed[:5]))
    return f"Tripwire: while `{purpose}` ran, this changed outside its sandbox: {shown}{more}."


def _is_temporary(path: Path, tree: Path) -> bool:
    scratch = (
        tree.parent,
        Path("/dev"),
        Path("/proc"),
        Path("/tmp"),
        Path("/var/tmp"),
        Path(tempfile.gettempdir()),
    )
    return any(path.is_relative_to(each) for each in scratch) and not path.is_relative_to(Path.home())


def _is_ignored(folder: os.DirEntry[str]) -> bool:
    return folder.name in _IGNORED_FOLDERS or Path(folder, "pyvenv.cfg").exists()


def _stamps(paths: Iterable[Path]) -> Iterator[tuple[Path, FileStamp]]:
    for path in paths:
        with suppress(OSError, ValueError):
            if not path.is_dir():
                yield path, stamp_of(path.lstat())
            elif path.parent.name == "site-packages":
                yield path, (0, 0, 0)  # Only its coming and going: Python writes bytecode into it.
