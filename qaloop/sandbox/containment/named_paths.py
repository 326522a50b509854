"""The paths that commands name, and the installations that programs belong to."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from qaloop.core.documents import read_text
from qaloop.core.errors import UsageError

_ABSOLUTE = re.compile(r"(?:^|[=:,]|^-\w)(/[^:,*?\[]*)")
_MAX_NESTING = 3


def words_of(command: str, nesting: int = 0) -> list[str]:
    """Splits a command into words. A quoted word is split too, since it may be a command for `sh -c`."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        words = command.split()
    nested = (word for word in words if " " in word and nesting < _MAX_NESTING and not _exists(word))
    return [*words, *(inner for word in nested for inner in words_of(word, nesting + 1))]


def paths_in(words: Iterable[str]) -> list[Path]:
    """The absolute paths that exist, also inside `--flag=/path`, `/one:/two` and `sqlite:////path`."""
    found = (each for word in words for each in ([word] if _exists(word) else _ABSOLUTE.findall(word)))
    return [Path(os.path.normpath("/" + path.lstrip("/"))) for path in found if _exists(path)]


def programs_in(words: Iterable[str], search_path: str) -> list[Path]:
    found = (shutil.which(word, path=search_path) for word in set(words) if _is_a_name(word) or _exists(word))
    return [Path(program) for program in found if program]


def script_words(words: Iterable[str], folder: Path) -> list[str]:
    """The words of the shell scripts in `folder` that are among `words`."""
    found = []
    for word in set(words):
        with suppress(UsageError, OSError, ValueError):
            if not word.startswith("/") and (folder / word).is_file():
                text = read_text(folder / word)
                if word.endswith(".sh") or re.match(r"#!.*sh\b", text):
                    found += words_of(text)
    return found


def with_dependencies(path: Path, seen: set[Path]) -> Iterator[Path]:
    """Yields the installation that a program belongs to, and those of its link target and interpreter."""
    if path in seen or not _exists(str(path)) or (path.is_dir() and not os.access(path, os.X_OK)):
        return
    seen.add(path)
    yield (whole := _installation_of(path))
    needed = []
    if path.is_symlink():
        needed.append(Path(os.path.normpath(path.parent.resolve() / path.readlink())))
    if (whole / "pyvenv.cfg").is_file():
        needed += [
            whole / "bin" / "python",
            *map(Path, re.findall(r"(?m)^home = (.+)", read_text(whole / "pyvenv.cfg"))),
        ]
    if path.is_file() and os.access(path, os.R_OK | os.X_OK):
        with path.open("rb") as program:
            if interpreter := re.match(rb"#!\s*(/\S+)", program.read(300)):
                needed.append(Path(os.fsdecode(interpreter[1])))
    for each in needed:
        yield from with_dependencies(each, seen)


def _installation_of(path: Path) -> Path:
    lineage = [*reversed(path.parents), path]
    for each in lineage:
        if each.name == "node_modules" or (each / "pyvenv.cfg").is_file():
            return each
    for each in (path, path.parent):
        prefix = each.parent
        is_personal = prefix == Path.home() or prefix.name == ".local" or (prefix / "qaloop.toml").exists()
        is_installation = any((prefix / part).is_dir() for part in ("lib", "libexec", "versions"))
        if each.name in ("bin", "sbin", "shims", "condabin") and is_installation and not is_personal:
            return prefix
    return path


def _is_a_name(word: str) -> bool:
    return bool(re.fullmatch(r"[\w.+-]{1,100}", word))


def _exists(word: str) -> bool:
    return word.startswith("/") and os.path.exists(word)  # noqa: PTH110 - False, not an error, for any nonsense.
