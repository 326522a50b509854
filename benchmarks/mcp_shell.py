"""Lets an agent that has only a shell use `qaloop mcp`. Run it in the project's folder.

mcp_shell.py serve &          keeps one connection open, until `stop`
mcp_shell.py tools            lists the tools and their schemas
mcp_shell.py TOOL [JSON | -]  calls one, with its arguments given or on standard input
"""

import asyncio
import base64
import json
import os
import signal
import sys
from pathlib import Path

SOCKET = ".qaloop/mcp.sock"
PICTURE = Path(".qaloop/mcp-picture")


async def serve() -> None:
    from mcp import Client, StdioServerParameters

    program, stopped = Path(sys.executable).with_name("qaloop"), asyncio.Event()
    server = StdioServerParameters(command=str(program), args=["mcp", *sys.argv[2:]], env=dict(os.environ))
    async with Client(server) as client:

        async def answer(tool: str, arguments: str) -> str:
            if tool == "stop":
                stopped.set()
                return "Stopped."
            if tool == "tools":
                listed = (await client.list_tools()).tools
                return "\n".join(f"{t.name}: {t.description} {json.dumps(t.input_schema)}" for t in listed)
            try:
                result = await client.call_tool(tool, json.loads(arguments or "{}"))
            except ValueError as error:
                return f"The arguments are not a JSON object: {error}"
            return "\n".join(part.text if part.type == "text" else saved(part) for part in result.content)

        async def on_call(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            try:
                writer.write((await answer(*json.loads(await reader.read()))).encode())
                await writer.drain()
            finally:
                writer.close()

        Path(SOCKET).parent.mkdir(exist_ok=True)
        async with await asyncio.start_unix_server(on_call, SOCKET):
            await stopped.wait()


def saved(picture: object) -> str:
    path = PICTURE.with_suffix("." + vars(picture)["mime_type"].rpartition("/")[2]).resolve()
    path.write_bytes(base64.b64decode(vars(picture)["data"]))
    return f"The picture is in {path}"


async def call(tool: str, arguments: str = "") -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `| head`
    try:
        reader, writer = await asyncio.open_unix_connection(SOCKET)
    except OSError:
        sys.exit("No connection is open in this folder. Start `mcp_shell.py serve &` first.")
    writer.write(json.dumps([tool, sys.stdin.read() if arguments == "-" else arguments]).encode())
    writer.write_eof()
    print((await reader.read()).decode())


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    asyncio.run(serve() if sys.argv[1] == "serve" else call(*sys.argv[1:3]))
