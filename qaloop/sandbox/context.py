"""The config as resolved for one sandbox: its folders, ports, placeholders, variables and readable paths."""

import os
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from qaloop.core.config.app import APP
from qaloop.core.errors import UsageError
from qaloop.core.record import Record
from qaloop.core.urls import without_credentials
from qaloop.sandbox.cleanup import has_siblings
from qaloop.sandbox.containment.level import Containment, find_containment
from qaloop.sandbox.containment.named_paths import (
    paths_in,
    programs_in,
    script_words,
    with_dependencies,
    words_of,
)
from qaloop.sandbox.environment import (
    CERTIFICATES,
    configured_variables,
    sandbox_environment,
    toolchain_paths,
)
from qaloop.sandbox.files import load_record, save_record
from qaloop.sandbox.ignored_files import IgnoredFiles
from qaloop.sandbox.layout import Layout
from qaloop.sandbox.mail_certificate import MailCertificate
from qaloop.sandbox.placeholders import fill, fill_command
from qaloop.sandbox.ports import choose_port
from qaloop.sandbox.work_tree import WorkTree
from qaloop.sandbox.workspace import Workspace


class _Ports(Record):
    by_name: dict[str, int]


class SandboxContext:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace, self.project, self.app = workspace, workspace.project, workspace.project.config.app
        self.layout = Layout.of(workspace.top, workspace.folder, name)
        self.layout.make()
        source = workspace.source
        self.work_tree = WorkTree(self.layout.tree, source, self.layout.metadata) if source else None
        self.code = self.work_tree.folder if self.work_tree else self.layout.tree
        self.ports = self._ports()
        self.values = {
            "port": str(self.ports[APP]),
            **{f"port.{each}": str(port) for each, port in self.ports.items()},
            "data": str(self.layout.data),
            "project": str(self.project.root),
        }
        self.url = without_credentials(fill(self.app.url, self.values))
        self.configured = configured_variables(self.app, self.values, self.code)
        places = (
            self.layout.home / each[2:] if each.startswith("~/") else self.code / each
            for each in self.app.cache
        )
        self.cache = [str(place.relative_to(self.layout.folder)) for place in places]

    @cached_property
    def containment(self) -> Containment:
        return find_containment(self.project.config)

    @cached_property
    def files(self) -> IgnoredFiles:
        return IgnoredFiles(self.project, self.configured)

    @cached_property
    def variables(self) -> dict[str, str]:
        own = sandbox_environment(self.layout, self.app)
        private = {name: own[name] for name in ("HOME", "TMPDIR", "PATH", "COMPOSE_PROJECT_NAME")}
        variables = own | self.files.variables | private | self.configured
        return variables | (self.mail_certificate.variables(variables) if self.mail_certificate else {})

    @cached_property
    def mail_certificate(self) -> MailCertificate | None:
        return MailCertificate(self.workspace.top / "mail-tls") if self.app.mail_tls else None

    @cached_property
    def installations(self) -> list[Path]:
        """What the config's commands name outside the sandbox, and what those need in turn."""
        fix, search_path = self.project.config.fix, self.variables["PATH"]
        commands = (command for command in (*self.app.commands, fix.gate, fix.test) if command)
        words = [word for command in commands for word in words_of(fill_command(command, self.values))]
        words += [*self.configured.values(), *(self.variables.get(name, "") for name in CERTIFICATES)]
        in_scripts = [*script_words(words, self.project.given), *script_words(words, self.project.root)]
        named = [
            *paths_in(words),
            *programs_in([*words, *in_scripts, "python3", "node"], search_path),
            *(folder for folder in self.files.copied if (folder / "pyvenv.cfg").exists()),
        ]
        seen: set[Path] = set()
        needed = (each for path in named for each in with_dependencies(path, seen))
        return [path for path in dict.fromkeys(needed) if not path.is_relative_to(self.workspace.top)]

    def needed_paths(self) -> list[Path]:
        searched = paths_in(self.variables["PATH"].split(os.pathsep))
        borrowed = self.work_tree.borrowed() if self.work_tree else []
        trusted = [self.mail_certificate.public] if self.mail_certificate else []
        return [*self.installations, *searched, *toolchain_paths(), *borrowed, *trusted]

    def granted_paths(self) -> list[Path]:
        names = self.project.config.sandbox.read
        paths = [self.project.root / Path(fill(name, self.values)).expanduser() for name in names]
        for name, path in zip(names, paths, strict=True):
            if not path.exists():
                raise UsageError(f'sandbox.read names "{name}", but there is nothing at {path}.')
        return [Path(os.path.normpath(path)) for path in paths]

    def _ports(self) -> dict[str, int]:
        top = self.workspace.top
        file = top / f"{self.layout.folder.name}.ports"
        with FileLock(top / "ports.lock"):
            if known := load_record(file, _Ports):
                return known.by_name
            others = (load_record(each, _Ports) for each in top.glob("*.ports"))
            taken = {port for each in others if each for port in each.by_name.values()}
            # A second run of the same project must not choose the ports that the first has yet to open.
            seed = f"{self.project.root} {top.name if has_siblings(top) else ''} {self.layout.folder.name}"
            ports: dict[str, int] = {}
            for each in self.app.port_names:
                ports[each] = choose_port(f"{seed} {each}", {*taken, *ports.values()})
            save_record(file, _Ports(by_name=ports))
        return ports
