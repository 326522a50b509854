"""Looks through a project for data that is not ours, before any of its commands run."""

import re
from collections.abc import Collection, Iterator

from qaloop.sandbox.containment.level import runs_containers
from qaloop.sandbox.env_files import is_env_file
from qaloop.sandbox.foreign.named import URL, named_in_settings, named_in_text, named_in_variables
from qaloop.sandbox.foreign.server import Foreign
from qaloop.sandbox.placeholders import fill
from qaloop.sandbox.ports import is_taken
from qaloop.sandbox.setting import Setting

_LOADED_BY_DEFAULT = (".env", ".env.local", ".env.development", ".env.development.local")


def own_fixed_ports(setting: Setting) -> set[int]:
    """Those written into a start command. Without the network, a service may reuse one of the machine's."""
    own = {port for port in _ports_in(setting.app.start or "") if not is_taken(port)}
    for service in setting.app.services:
        is_apart = not (
            setting.containment.has_network or service.contain is False or runs_containers(service.start)
        )
        own |= {port for port in _ports_in(service.start) if is_apart or not is_taken(port)}
    return own


def named_by_project(setting: Setting, tracked: Collection[str], own_ports: Collection[int]) -> list[Foreign]:
    is_open = setting.containment.has_network
    found = list(_named_by_config(setting))
    if is_open:  # Otherwise each connection is caught, which is surer.
        found += named_in_settings(
            setting.layout.tree, tracked, {*setting.files.variables, *setting.configured}
        )
    # Without the network, a remote API is just a feature that does not work. A database is the app's data.
    risks = [each for each in found if is_open or each.kind != "server" or each.is_on_this_machine]
    # The browser is not contained, so for a page a port that is taken here is always somebody else's.
    origins = " ".join(origin for origin in setting.app.origins if "{port" not in origin)
    return [
        *(each for each in risks if not _is_ours(each, setting, own_ports)),
        *(
            each
            for each in named_in_text(origins, "app.origins names")
            if each.address not in _own_address(setting)
        ),
    ]


def _named_by_config(setting: Setting) -> Iterator[Foreign]:
    files, app = setting.files, setting.app
    given = files.variables | setting.configured
    sources = {name: path.name for path, file in files.named_env_files.items() for name in file.variables}
    yield from named_in_variables(given, sources | dict.fromkeys(setting.configured, "app.env"))
    in_work_tree = filter(is_env_file, (setting.code / name for name in _LOADED_BY_DEFAULT))
    for path in (*files.env_files, *in_work_tree):
        unset = {name: value for name, value in files.read(path).variables.items() if name not in given}
        for each in named_in_variables(unset, dict.fromkeys(unset, path.name)):
            yield each.model_copy(update={"can_be_redirected": False})
    for command in (text for text in app.commands if text != app.setup):
        yield from named_in_text(fill(command, setting.values), "A command in qaloop.toml names")


def _ports_in(command: str) -> set[int]:
    numbers = re.findall(r"(?<![\w.])\d{4,5}\b", URL.sub("", command))
    return {int(number) for number in numbers if int(number) < 2**16}


def _own_address(setting: Setting) -> list[str]:
    return [each.address for each in named_in_text(setting.url, "")]


def _is_ours(server: Foreign, setting: Setting, own_ports: Collection[int]) -> bool:
    if server.port is None:
        return server.host.startswith(f"{setting.workspace.top}/")
    return server.host == "localhost" and server.port in own_ports
