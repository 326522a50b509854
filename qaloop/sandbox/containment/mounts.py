"""Which paths contained commands see, the bubblewrap command for that, and hints when it makes one fail."""

import re
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from qaloop.sandbox.containment.level import Containment
from qaloop.sandbox.containment.named_paths import paths_in, with_dependencies
from qaloop.sandbox.layout import Layout

_SYSTEM_FOLDERS = (
    "usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "etc", "opt", "sys", "nix", "gnu", "snap",
    "home/linuxbrew", "var/cache/fontconfig",
)  # fmt: skip
SYSTEM = tuple(Path("/", name) for name in _SYSTEM_FOLDERS)
_PRIVATE = tuple(Path("/", name) for name in ("proc", "dev", "run", "var/run"))
"""The sandbox has its own of these. The machine's would expose its servers' sockets."""

_NO_NETWORK = re.compile(
    r"network is unreachable|name resolution|(resolve|translate) host|ENETUNREACH|EAI_AGAIN|\bENOTFOUND",
    re.I,
)
_NOT_THERE = re.compile(
    r"not found|no such file|ENOENT|cannot (open|find)|can't (open|cd)|does not exist", re.I
)


@dataclass(frozen=True)
class VisiblePaths:
    readable: tuple[Path, ...]
    writable: tuple[Path, ...]
    hidden: tuple[Path, ...]
    """The user's own folders, which may lie inside the system's, as /usr/src/app does."""

    def includes(self, path: Path) -> bool:
        around = [
            each for each in (*self.hidden, *self.readable, *self.writable) if path.is_relative_to(each)
        ]
        if not around:
            return False
        nearest = max(around, key=lambda each: len(each.parts))
        return nearest in self.readable or nearest in self.writable


def visible_paths(
    needed: Iterable[Path], granted: Iterable[Path], writable: Iterable[Path], checkout: Path
) -> VisiblePaths:
    """`needed` paths were inferred, so they never open the whole home. `granted` ones are the user's."""
    seen: set[Path] = set()
    inferred = (each for path in needed for each in with_dependencies(path, seen) if _is_safe_to_show(each))
    wanted = [path for path in (*SYSTEM, *inferred, *granted) if path.exists()]
    hidden = tuple(
        path for path in (Path.home().resolve(), checkout) if len(path.parts) > 1 and path.exists()
    )
    visible = VisiblePaths((), tuple(path for path in writable if path.exists()), hidden)
    for path in sorted(
        {*wanted, *(path.resolve() for path in wanted)}, key=lambda path: (len(path.parts), path)
    ):
        if not visible.includes(path):
            visible = VisiblePaths((*visible.readable, path), visible.writable, hidden)
    return visible


def _is_safe_to_show(path: Path) -> bool:
    wide = (Path.home(), Path(tempfile.gettempdir()), Path("/tmp"), Path("/var/tmp"))
    if any(each.resolve().is_relative_to(path.resolve()) for each in wide):
        return False
    if path.is_socket() or (path.is_dir() and any(path.glob(".s.PGSQL.*"))):
        return False
    return not any(path.is_relative_to(each) for each in _PRIVATE) or (path / "bin").is_dir()


def bubblewrap_command(
    containment: Containment,
    visible: VisiblePaths,
    layout: Layout,
    has_network: bool,
    fixed: Sequence[Path],
    copy: Layout | None = None,
) -> list[str]:
    """`fixed` are files inside the sandbox that are mounted read-only. A `copy` takes its place."""
    mounts: list[tuple[Path, tuple[str, ...]]] = [
        (Path("/dev"), ("--dev",)),
        (Path("/proc"), ("--proc",)),
        (Path("/run"), ("--bind", str(layout.run))),
        (Path("/var/run"), ("--symlink", "/run")),
        *((Path(name), ("--bind", str(layout.temp))) for name in ("/tmp", "/var/tmp", "/dev/shm")),
    ]
    if any(Path("/var").is_relative_to(path) for path in visible.readable):
        del mounts[3]
    masked = [
        path
        for path in visible.hidden
        if not visible.includes(path) and any(path.is_relative_to(each) for each in visible.readable)
    ]
    resolver = Path("/etc/resolv.conf").resolve()
    readable = [*visible.readable, *([resolver] if has_network and not visible.includes(resolver) else [])]
    # PATH may name a folder of the sandbox's own, such as a virtualenv, which must stay writable.
    readable = [path for path in readable if not path.is_relative_to(layout.folder)]
    mounts += [(path, ("--tmpfs",)) for path in masked]
    mounts += [(path, ("--ro-bind-try", str(path))) for path in (*readable, *fixed)]
    mounts += [(path, ("--bind", str(path))) for path in (*visible.writable, layout.folder)]
    mounts.sort(key=lambda mount: len(mount[0].parts))
    words = [*containment.bubblewrap, *([] if has_network else ["--unshare-net"])]
    for place, how in mounts:
        # One by one, or bubblewrap would close them to a server that root runs as another user.
        if not visible.includes(place.parent):
            words += [word for parent in place.parents[-2::-1] for word in ("--dir", str(parent))]
        if copy and how[0] != "--symlink" and how[1:] and Path(how[1]).is_relative_to(layout.folder):
            how = (how[0], str(copy.folder / Path(how[1]).relative_to(layout.folder)))
        words += [*how, str(place)]
    return [*words, *(word for path in (*masked, "/") for word in ("--remount-ro", str(path))), "--"]


def containment_hint(output: str, visible: VisiblePaths, has_network: bool) -> str:
    """What to change in the config, if the output suggests that containment made the command fail."""
    for line in filter(_NOT_THERE.search, output.splitlines()):
        for path in paths_in(re.findall(r"""(?<=['"])/[^'"]+|(?<![\w.])/[^\s'":]+""", line)):
            if not visible.includes(path) and not any(each.is_relative_to(path) for each in visible.readable):
                return f'Contained commands do not see {path}. Add read = ["{path}"] under [sandbox].'
    if re.search(r"read-only file system|EROFS|readonly database", output, re.I):
        return (
            "Commands are contained, and write only to their sandbox. Use {data}, "
            "or bring the file in with app.copy."
        )
    if not has_network and _NO_NETWORK.search(output):
        return "Only app.setup has the network. Download there, or set network = true under [sandbox]."
    return ""
