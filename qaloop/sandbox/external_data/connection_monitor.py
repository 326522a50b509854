"""Polls the connections of a sandbox that has the network, where they cannot be intercepted.

A brief connection can be missed.
"""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from threading import Event, Thread

import psutil

from qaloop.process.owners import owned_by
from qaloop.sandbox.external_data.resource import DATABASE_PORTS, ExternalResource, Kind, host_name

POLL_SECONDS = 0.05
SEARCH_SECONDS = 0.5
"""Finding the sandbox's processes costs far more than asking them for their connections."""

_DATABASE_PROGRAMS = ("postgres", "mysqld", "mariadbd", "redis-server", "valkey-server", "mongod")


class ConnectionMonitor:
    def __init__(
        self, owner: str, own_ports: Collection[int], seen: Callable[[ExternalResource], None]
    ) -> None:
        self._owner, self._own_ports, self._on_connection = owner, set(own_ports), seen
        self._known: set[tuple[str, int]] = set()
        self._ended = Event()
        self._thread = Thread(target=self._monitor, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._ended.set()
        self._thread.join()

    def _monitor(self) -> None:
        processes, searched = [], 0.0
        while not self._ended.wait(POLL_SECONDS):
            if time.monotonic() > searched + SEARCH_SECONDS:
                processes, searched = owned_by(self._owner), time.monotonic()
            if peers := self._peers(processes):
                # Learns the sandbox's newest ports: the other end may be a process that is not in the list.
                self._peers(owned_by(self._owner))
                for host, port in peers:
                    self._known.add((host, port))
                    if host != "localhost" or port not in self._own_ports:
                        self._on_connection(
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
