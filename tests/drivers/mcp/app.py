"""The pad as a native app's own MCP server, in plain JSON-RPC. Its first argument chooses what it offers."""

import base64
import json
import sys
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer

FEW = {"ui_snapshot": "", "ui_click": "ref label", "ui_type": "text", "ui_state": ""}
PLAIN = FEW | {"ui_press": "key", "ui_screenshot": ""}
POINTING = FEW | {"ui_press": "key", "ui_click": "ref x y"}
OFFERS = {
    "few": FEW,
    "plain": PLAIN,
    "points": POINTING | {"ui_hover": "x y", "ui_drag": "from_x from_y to_x to_y", "ui_scroll": "x y dx dy"},
    "refs": POINTING | {"ui_hover": "ref", "ui_drag": "ref dx dy", "ui_scroll": "dy"},
}
TOOLS = OFFERS[sys.argv[1]]
state = {"amount": "", "said": "", "focus": "", "knob": 20, "top": 0}


def widgets():
    """Role, name and box. With few tools it has few widgets too, for a short night."""
    yield "textinput", "", (0, 0, 100, 30)
    yield "button", "Add", (110, 0, 60, 30)
    yield "button", "Print", (400, 0, 60, 30)
    yield "text", state["said"], (0, 70, 300, 30)
    if TOOLS is not FEW:
        yield "button", "File", (180, 0, 60, 30)
        yield from [("menuitem", "Export", (250, 0, 60, 30))] * (state["focus"] == "File")
        yield "text", "Help", (320, 0, 60, 30)
        yield "text", "Mark", (400, 35, 40, 30)
        yield "text", "Knob", (state["knob"], 35, 40, 30)
        yield "list", "Rows", (0, 100, 700, 500)
        for row in range(4):
            yield "button", f"Row {row + 1}", (0, 100 + 300 * row - state["top"], 700, 300)


def snapshot():
    for role, name, box in widgets():
        value = f' value="{state["amount"]}"' * (role == "textinput")
        marks = f"ref={role}:{name.replace(' ', '_')}" + ", scrollable" * (role == "list")
        place = " [box={},{},{},{}]".format(*box) * ("ui_drag" in TOOLS)
        yield "  " * name.startswith("Row ") + f'- {role} "{name}"{value} [{marks}]{place}'


def name_at(ref=None, x=0, y=0):
    if ref:
        return ref.partition(":")[2].replace("_", " ")
    return next(name for _, name, box in widgets() if 0 <= x - box[0] < box[2] and 0 <= y - box[1] < box[3])


def png():
    def chunk(kind, body):
        return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)

    rows = zlib.compress(b"\0" + bytes(range(64)))
    head = chunk(b"IHDR", (64).to_bytes(4) + (1).to_bytes(4) + b"\x08\0\0\0\0")
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def call(tool, text="", key="", dx=0, dy=0, **place):
    match tool:
        case "ui_screenshot":
            return {"type": "image", "data": base64.b64encode(png()).decode(), "mimeType": "image/png"}
        case "ui_click" if name_at(**place) == "Print":
            print("thread 'main' panicked: index out of bounds", file=sys.stderr)
            sys.exit(101)
        case "ui_click":
            name = state["focus"] = name_at(**place)
            state["said"] = {"Add": "Added", "Export": "Exported"}.get(name, "")
        case "ui_press" if key == "Escape":
            state["said"] = ""
        case "ui_type" | "ui_press" if not state["focus"]:
            state["amount"] = state["amount"][: -1 if key == "Backspace" else None] + text
        case "ui_hover" if name_at(**place) == "Help":
            state["said"] = "Tip of the day"
        case "ui_drag" if name_at(place.get("ref"), place.get("from_x"), place.get("from_y")) == "Knob":
            state["knob"] += dx or place["to_x"] - place["from_x"]
        case "ui_scroll" if place.get("y", 100) >= 100:
            state["top"] = min(700, max(0, state["top"] + dy))
    return {"type": "text", "text": "\n".join(snapshot())}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        match asked["method"]:
            case "initialize":
                about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}
                result = {"protocolVersion": "2025-03-26", **about}
            case "tools/list":
                schemas = {name: {each: {} for each in names.split()} for name, names in TOOLS.items()}
                tools = [
                    {"name": n, "inputSchema": {"type": "object", "properties": p}}
                    for n, p in schemas.items()
                ]
                start = int((asked.get("params") or {}).get("cursor") or 0)  # Three to a page.
                result = {"tools": tools[start : start + 3]}
                result |= {"nextCursor": str(start + 3)} if tools[start + 3 :] else {}
            case "tools/call":
                result = {"content": [call(asked["params"]["name"], **asked["params"].get("arguments", {}))]}
            case _:
                result = None
        body = json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}).encode() if result else b""
        self.send_response(200 if result else 202)
        is_picture = b"image/png" in body
        if is_picture:  # As an event, and as large as one of a busy window.
            body = b"data: " + body + b" " * 1_200_000 + b"\n\n"
        self.send_header("Content-Type", "text/event-stream" if is_picture else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


HTTPServer(("127.0.0.1", int(sys.argv[sys.argv.index("--driver") + 1])), Handler).serve_forever()
