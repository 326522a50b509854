"""Where a sandbox has the network, its connections cannot be caught, only looked for.

A brief one can be missed.
"""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from threading import Event, Thread

import psutil

from qaloop.process.owners import owned_by
from qaloop.sandbox.external_data.resource import DATABASE_PORTS, ExternalResource, Kind, host_name

LOOK_SECONDS = 0.05
SEARCH_SECONDS = 0.5
"""Finding the sandbox's processes costs far more than asking them for their connections."""

_DATABASE_PROGRAMS = ("postgres", "mysqld", "mariadbd", "redis-server", "valkey-server", "mongod")


class Watch:
    def __init__(
        self, owner: str, own_ports: Collection[int], seen: Callable[[ExternalResource], None]
    ) -> None:
        self._owner, self._own_ports, self._seen = owner, set(own_ports), seen
        self._known: set[tuple[str, int]] = set()
        self._ended = Event()
        self._looking = Thread(target=self._look, daemon=True)
        self._looking.start()

    def close(self) -> None:
        self._ended.set()
        self._looking.join()

    def _look(self) -> None:
        processes, searched = [], 0.0
        while not self._ended.wait(LOOK_SECONDS):
            if time.monotonic() > searched + SEARCH_SECONDS:
                processes, searched = owned_by(self._owner), time.monotonic()
            if peers := self._peers(processes):
                self._peers(
                    owned_by(self._owner)
                )  # The other end may be a process that is newer than the list.
                for host, port in peers:
                    self._known.add((host, port))
                    if host != "localhost" or port not in self._own_ports:
                        self._seen(
                            ExternalResource(
                                host=host, port=port, kind=_kind(host, port), seen="The app connected to"
                            )
                        )

    def _peers(self, processes: list[psutil.Process]) -> set[tuple[str, int]]:
        connections = []
        for process in processes:
            with suppress(psutil.Error):
                connections += process.net_connections("tcp")
        self._own_ports |= {each.laddr.port for each in connections if each.status == psutil.CONN_LISTEN}
        outgoing = (
            each.raddr for each in connections if each.raddr and each.laddr.port not in self._own_ports
        )
        return {(host_name(peer.ip), peer.port) for peer in outgoing} - self._known


def _kind(host: str, port: int) -> Kind:
    if port in DATABASE_PORTS.values() and port not in (443, 9000):
        return "database"
    with suppress(psutil.Error):  # macOS tells only root.
        for each in psutil.net_connections("tcp") if host == "localhost" else []:
            if each.pid and each.laddr and each.laddr.port == port:
                return "database" if psutil.Process(each.pid).name() in _DATABASE_PROGRAMS else "server"
    return "server"
