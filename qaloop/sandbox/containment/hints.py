"""When a command fails because it is contained, its own words rarely say so."""

import re

from qaloop.sandbox.containment.named_paths import paths_in
from qaloop.sandbox.containment.view import View

_NO_NETWORK = re.compile(
    r"network is unreachable|name resolution|(resolve|translate) host|ENETUNREACH|EAI_AGAIN|\bENOTFOUND",
    re.I,
)
_NOT_THERE = re.compile(
    r"not found|no such file|ENOENT|cannot (open|find)|can't (open|cd)|does not exist", re.I
)


def containment_hint(output: str, view: View, has_network: bool) -> str:
    for line in filter(_NOT_THERE.search, output.splitlines()):
        for path in paths_in(re.findall(r"""(?<=['"])/[^'"]+|(?<![\w.])/[^\s'":]+""", line)):
            if not view.shows(path) and not any(each.is_relative_to(path) for each in view.readable):
                return f'Contained commands do not see {path}. Add read = ["{path}"] under [sandbox].'
    if re.search(r"read-only file system|EROFS|readonly database", output, re.I):
        return (
            "Commands are contained, and write only to their sandbox. Use {data}, "
            "or bring the file in with app.copy."
        )
    if not has_network and _NO_NETWORK.search(output):
        return "Only app.setup has the network. Download there, or set network = true under [sandbox]."
    return ""
