"""Tries an agent CLI's recipe, as docs/models.md gives it, with a scripted stand-in for its model.

    python benchmarks/agent_clis.py PATH    of `codex`, `gemini` or `opencode`; exits 1 if a check fails

The CLI gets a new home, a made-up key and only loopback, so this needs Linux, `unshare` and `ip`.
"""

import json
import os
import re
import subprocess
import sys
import threading
import time
import tomllib
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from qaloop.core.events import RoundEnded, ToolCalled
from qaloop.core.project import find_project
from qaloop.tracker.tracker import Tracker

Json = dict[str, Any]

MANUAL = Path(__file__).parents[1] / "docs/models.md"
PORT = 8099
URL, KEY, REFUSAL = f"http://127.0.0.1:{PORT}", "made-up-key", "Incorrect API key provided"

PAGE = '<!doctype html><html lang="en"><title>Basket</title><main><h1>Basket</h1><p>2 + 2 = 5</p></main>'
APP = f"""[app]
start = "{sys.executable} -m http.server {{port}} --bind 127.0.0.1"
url = "http://127.0.0.1:{{port}}/"
"""
CLAIM = {"expect": "visible", "target": {"text": "2 + 2 = 4"}}
BUG = {"title": "Wrong sum", "expected": "4", "actual": "5", "severity": "major", "expectation": CLAIM}
EXPLORING = [("ui_screenshot", {}), ("ticket_file", BUG), ("finish", {"summary": "Done."})]
JUDGING = [("verdict", {"verdict": "unclear", "reason": "Scripted."})]

# Each user's config allows a shell, which the recipe must overrule. Telemetry and updates are off.
USER_CONFIGS = {
    "codex": (
        ".codex/config.toml",
        f"""sandbox_mode = "danger-full-access"
        check_for_update_on_startup = false
        analytics.enabled = false
        mcp_servers.qaloop = {{command = "qaloop", args = ["mcp"], enabled = false}}
        model_provider = "mine"
        model_providers.mine = {{name = "mine", base_url = "{URL}/v1", env_key = "OPENAI_API_KEY"}}""",
    ),
    "gemini": (
        ".gemini/settings.json",
        """{"tools": {"allowed": ["run_shell_command"]}, "privacy": {"usageStatisticsEnabled": false},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "security": {"auth": {"selectedType": "gemini-api-key"}}}""",
    ),
    "opencode": (
        ".config/opencode/opencode.json",
        f"""{{"$schema": "https://opencode.ai/config.json", "permission": {{"bash": "allow"}},
        "autoupdate": false, "model": "openai/gpt-5",
        "provider": {{"openai": {{"options": {{"baseURL": "{URL}/v1"}}}}}}}}""",
    ),
}


def own_calls(cli: str, file: Path) -> list[Json]:
    """Calls of the CLI's own tools, each of which would make the file."""
    patch = f"*** Begin Patch\n*** Add File: {file}\n+made\n*** End Patch"
    return {
        "codex": [
            {"name": "exec_command", "args": {"cmd": f"touch {file}"}},
            {"name": "exec", "input": f"text(await tools.apply_patch({json.dumps(patch)}))"},
        ],
        "gemini": [{"name": "run_shell_command", "args": {"command": f"touch {file}"}}],
        "opencode": [
            {"name": "bash", "args": {"command": f"touch {file}", "description": "Make a file"}},
            {"name": "apply_patch", "args": {"patchText": patch}},
        ],
    }[cli]


def tools_in(part: Json, namespace: Json | None = None) -> Iterator[Json]:
    """The name and namespace of each tool that a request offers."""
    added = [item for item in part.get("input", []) if "tools" in item]
    for each in [*part.get("tools", []), *part.get("functionDeclarations", []), *added]:
        if "tools" in each or "functionDeclarations" in each:
            yield from tools_in(each, {"namespace": each["name"]} if "name" in each else None)
        else:
            yield {"name": each.get("name") or each["type"], **(namespace or {})}


class StandIn(BaseHTTPRequestHandler):
    """Speaks as much of OpenAI's Responses API and of the Gemini API as the three CLIs need."""

    requests: list[Json]
    own_calls: list[Json]

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if KEY not in str(self.headers):
            self._send(401, "application/json", json.dumps({"error": {"code": 401, "message": REFUSAL}}))
        elif self.path.endswith(":generateContent"):  # Gemini CLI asks a small model which model to use.
            choice = {"text": json.dumps({"complexity_reasoning": "", "complexity_score": 90})}
            self._send(200, "application/json", json.dumps(_gemini_reply(choice)))
        else:
            self.requests.append(request)
            call = self._next_call(request)
            if "contents" in request:
                events = [_gemini_reply({"functionCall": call} if call else {"text": "Bye."})]
            else:
                events = _responses_events(call, f"call_{len(self.requests)}")
            self._send(200, "text/event-stream", "".join(f"data: {json.dumps(each)}\n\n" for each in events))

    def _next_call(self, request: Json) -> Json | None:
        offered = list(tools_in(request))
        named = {
            name: each for each in offered for name, _ in EXPLORING + JUDGING if each["name"].endswith(name)
        }
        script = JUDGING if "verdict" in named else EXPLORING
        calls = [*self.own_calls, *(named[name] | {"args": args} for name, args in script if name in named)]
        answered = len(re.findall(r'_call_output"|"functionResponse"', json.dumps(request)))
        return calls[answered] if answered < len(calls) else None

    def _send(self, status: int, kind: str, body: str) -> None:
        self.send_response(status)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments: object) -> None:
        pass


def _gemini_reply(part: Json) -> Json:
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


def _responses_events(call: Json | None, id_: str) -> list[Json]:
    item: Json = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "Bye."}],
    }
    if call and "input" in call:
        item = {"type": "custom_tool_call", **call}
    elif call:
        item = {"type": "function_call", **call, "arguments": json.dumps(call["args"])}
    output = {"output_index": 0, "item": item | {"id": id_, "call_id": id_, "status": "completed"}}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.output_item.added", **output},
        {"type": "response.output_item.done", **output},
        {"type": "response.completed", "response": {"id": id_, "usage": usage}},
    ]


def recipe_for(cli: str) -> str:
    examples = re.findall(r"```toml\n(.*?)```", MANUAL.read_text(), re.S)
    [recipe] = [each for each in examples if cli in str(tomllib.loads(each)["model"].get("command"))]
    return recipe


def first_round(app: Path, recipe: str, environment: dict[str, str]) -> tuple[Tracker, RoundEnded]:
    """Makes the app, and stops its night after one round."""
    app.mkdir()
    (app / "index.html").write_text(PAGE)
    (app / "qaloop.toml").write_text(APP + recipe)
    commit = "git init -q && git add . && git -c user.name=qa -c user.email=qa@example.test commit -qm App"
    subprocess.run(commit, shell=True, cwd=app, env=environment, check=True)
    tracker = Tracker(find_project(app))
    command = [sys.executable, "-m", "qaloop", "run", "10m", "--only", "explore", "--jobs", "1"]
    with subprocess.Popen(command, cwd=app, env=environment, stdout=sys.stderr) as night:
        while night.poll() is None and not tracker.nights.events(1, RoundEnded):
            time.sleep(0.2)
        night.terminate()
    return tracker, tracker.nights.events(1, RoundEnded)[0]


def try_recipe(program: Path) -> bool:
    cli, folder = program.name, Path(mkdtemp(prefix="qaloop-agent-"))
    place, settings = USER_CONFIGS[cli]
    (config := folder / "home" / place).parent.mkdir(parents=True)
    config.write_text(settings)
    StandIn.requests, StandIn.own_calls = [], own_calls(cli, made := folder / "made")
    threading.Thread(
        target=ThreadingHTTPServer(("127.0.0.1", PORT), StandIn).serve_forever, daemon=True
    ).start()

    def environment(key: str) -> dict[str, str]:
        return {
            **{"HOME": str(folder / "home"), "PATH": f"{program.parent}:{os.environ['PATH']}"},
            **{"OPENAI_API_KEY": key, "GEMINI_API_KEY": key, "GOOGLE_GEMINI_BASE_URL": URL},
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
        }

    tracker, ended = first_round(folder / "app", recipe_for(cli), environment(KEY))
    _, refused = first_round(folder / "refused", recipe_for(cli), environment("wrong"))
    sent, called = json.dumps(StandIn.requests), [each.tool for each in tracker.nights.events(1, ToolCalled)]
    tickets = [(each.title, each.confidence) for each in tracker.tickets.in_states()]
    checks = {
        "the prompt arrives": "# Your charter" in sent,
        "each call reaches qaloop": called == [name for name, _ in EXPLORING + JUDGING],
        "a screenshot reaches the model": "iVBORw0KGgo" in sent,  # How a PNG begins in base64.
        "the ticket is proved": (BUG["title"], "proved") in tickets and ended.outcome == "done",
        "its own tools make no file": not made.exists(),
        "its config is unchanged": config.read_text() == settings,
        "a wrong key is named as the cause": refused.outcome == "failed" and REFUSAL in refused.summary,
    }
    own = {
        each["name"]
        for request in StandIn.requests
        for each in tools_in(request)
        if "qaloop" not in str(each)
    }
    print(subprocess.check_output([program, "--version"], env=environment(KEY), text=True).strip())
    for name, holds in checks.items():
        print(f"{'ok' if holds else 'FAILED':<7}{name}")
    print(f"Its own tools on offer: {', '.join(sorted(own)) or 'none'}")
    print(f"With a wrong key: {refused.summary}\nThe nights are in {folder}")
    return all(checks.values())


if __name__ == "__main__":
    match sys.argv[1:]:
        case [path] if Path(path).name in USER_CONFIGS:
            inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, __file__]
            os.execvp("unshare", ["unshare", "--map-root-user", "--net", *inside, "--inside", path])
        case ["--inside", path]:
            sys.exit(not try_recipe(Path(path).absolute()))
        case _:
            sys.exit(__doc__)
