"""egui's inspection protocol: a greeting, then frames of MessagePack, one answer to each request."""

import asyncio
import struct
from typing import Any

from qaloop.core.errors import AppError, NotActionable
from qaloop.core.text import one_line
from qaloop.drivers.capabilities import Unable
from qaloop.drivers.virtual_desktop.requirements import require_extra

MAGIC, VERSION = b"eins", 1
ANSWER_SECONDS = 30
LARGEST_FRAME = 256 * 2**20


class InspectionClient:
    def __init__(self, port: int) -> None:
        require_extra("msgpack")
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
            self._streams = None

    async def ask(self, request: str, **fields: object) -> Any:
        """The fields of the answer, in their order. The app hangs up on a request that it cannot read."""
        import msgpack

        body = msgpack.packb({request: fields} if fields else request)
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                reader, writer = self._streams or await self._connect()
                writer.write(struct.pack(">I", len(body)) + body)
                (length,) = struct.unpack(">I", await reader.readexactly(4))
                if length > LARGEST_FRAME:
                    raise ValueError(f"a frame of {length:,} bytes")
                answer = msgpack.unpackb(await reader.readexactly(length), strict_map_key=False)
        except (OSError, EOFError, ValueError) as error:
            self.close()
            raise AppError(f"The app's inspection port gave no answer to {request}.") from error
        except asyncio.CancelledError:
            self.close()  # Or its answer would be taken for the next one's.
            raise
        if isinstance(answer, dict) and "Error" in answer:
            raise NotActionable(f"the app answered: {one_line(str(in_order(answer['Error'])[0]))}")
        return in_order(*answer.values()) if isinstance(answer, dict) else []

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        self._streams = await asyncio.open_connection("127.0.0.1", self._port)
        magic, version = struct.unpack(">4sI", await self._streams[0].readexactly(8))
        if (magic, version) != (MAGIC, VERSION):
            self.close()
            raise Unable(f"Port {self._port} does not speak version {VERSION} of egui's inspection protocol.")
        return self._streams


def in_order(record: Any) -> list[Any]:
    """A Rust struct comes as a list or as a map, depending on how the app was built."""
    return list(record.values() if isinstance(record, dict) else record)
