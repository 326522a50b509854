"""Builds bake in their own folder and ports. Stored without them, a build fits any sandbox."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

_LOCAL = (b"localhost:", b"127.0.0.1:")
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


class Relocation:
    def __init__(self, folder: Path, ports: Mapping[str, int]) -> None:
        """`ports` are those that the build was told of.

        Stand-ins keep each length, so binaries stay whole.
        """
        self.width = len(os.fsencode(folder))
        self._ports = {
            b"%d" % port: b"\x00qa\x01%c" % place for place, (_, port) in enumerate(sorted(ports.items()))
        }
        self._folder = os.fsencode(folder)
        self._stand_in = b"/\x01qaloop-sandbox".ljust(self.width, b"\x01")

    def general(self, content: bytes) -> tuple[bytes, frozenset[str]]:
        """With what it is still tied to: a port that is not part of an address may be any number."""
        if sys.platform == "darwin" and content.startswith(_MACH_O):  # A change would break its signature.
            own = (self._folder, *self._ports)
            return content, frozenset(os.fsdecode(each) for each in own if each in content)
        content = content.replace(self._folder, self._stand_in)
        ties = set()
        for port, stand_in in self._ports.items():
            if port in content:
                for host in _LOCAL:
                    content = content.replace(host + port, host + stand_in)
                if re.search(rb"(?<![\w.])%s(?!\w)" % port, content):
                    ties.add(port.decode())
        return content, frozenset(ties)

    def particular(self, content: bytes) -> bytes:
        for port, stand_in in self._ports.items():
            for host in _LOCAL:
                content = content.replace(host + stand_in, host + port)
        return content.replace(self._stand_in, self._folder)

    def fits(self, ties: frozenset[str]) -> bool:
        return ties <= {os.fsdecode(each) for each in (self._folder, *self._ports)}
