"""A native app's own MCP server: plain JSON-RPC, and no bounds. `--few` lists four tools."""

import base64
import json
import sys
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer

state = {"draft": "", "notes": [], "is_focused": False}
TOOLS = {"ui_snapshot": (), "ui_click": ("ref", "label"), "ui_type": ("text",), "ui_state": ()}
if "--few" not in sys.argv:
    TOOLS |= {"ui_press": ("key",), "ui_screenshot": ()}


def png():
    def chunk(kind, body):
        return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)

    rows = zlib.compress(b"\0" + bytes(range(64)))
    head = chunk(b"IHDR", (64).to_bytes(4) + (1).to_bytes(4) + b"\x08\0\0\0\0")
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def call(tool, ref=None, text="", key=""):
    if tool == "ui_screenshot":
        return {"type": "image", "data": base64.b64encode(png()).decode(), "mimeType": "image/png"}
    if tool == "ui_click":
        state["is_focused"] = ref == "e1"
        state["notes"] += [state["draft"]] * (ref == "e2")
        if ref == "e3":
            print("thread 'main' panicked: index out of bounds", file=sys.stderr)
            sys.exit(101)
    if state["is_focused"]:
        state["draft"] = state["draft"][: -1 if key == "Backspace" else None] + text
    lines = [
        f'- textinput value="{state["draft"]}" [ref=e1]',
        '- button "Add note" [ref=e2]',
        '- button "Export" [ref=e3]',
        *(f'- text "Added: {note}" [ref=e{number}]' for number, note in enumerate(state["notes"], 4)),
    ]
    return {"type": "text", "text": "\n".join(lines)}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        match asked["method"]:
            case "initialize":
                about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}
                result = {"protocolVersion": "2025-03-26", **about}
            case "tools/list":
                schemas = {
                    name: {each: {"type": "string"} for each in names} for name, names in TOOLS.items()
                }
                tools = [
                    {"name": n, "inputSchema": {"type": "object", "properties": p}}
                    for n, p in schemas.items()
                ]
                result = {"tools": tools}
            case "tools/call":
                result = {"content": [call(asked["params"]["name"], **asked["params"].get("arguments", {}))]}
            case _:
                result = None
        body = json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}).encode() if result else b""
        self.send_response(200 if result else 202)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


HTTPServer(("127.0.0.1", int(sys.argv[sys.argv.index("--driver") + 1])), Handler).serve_forever()
