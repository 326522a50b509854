"""`relay.py PORT TARGET DELAY`: a process between qaloop and the scripted model, which makes the model slow,
and can be killed or frozen in its place."""

import asyncio
import sys
from contextlib import suppress

PORT, TARGET, DELAY = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])


async def pour(source, sink, delay):
    with suppress(OSError):
        while chunk := await source.read(1 << 16):
            await asyncio.sleep(delay if chunk.startswith(b"HTTP/1.1 ") else 0)
            sink.write(chunk)
    sink.close()


async def join(asked, answering):
    answered, asking = await asyncio.open_connection("127.0.0.1", TARGET)
    await asyncio.gather(pour(asked, asking, 0), pour(answered, answering, DELAY))


async def serve():
    await asyncio.start_server(join, "127.0.0.1", PORT)
    print(flush=True)
    await asyncio.to_thread(sys.stdin.read)


asyncio.run(serve())
