import json
import re
from xml.etree import ElementTree

import pytest
from mcp import Client, StdioServerParameters

from tests.support.command_line import PROGRAM, environment, qaloop
from tests.support.projects import make_project, write_files

pytestmark = pytest.mark.xdist_group("replay")

SERVER = """
import os, sys, http.server, pathlib
notes = pathlib.Path(sys.argv[2], "notes")
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.send_header("Content-Type", "text/html"); self.end_headers()
        self.wfile.write(f'''<h1>Process {os.getpid()}</h1><p>{notes.exists() and notes.read_text()}</p>
          <input type="file" aria-label="Import" onchange="fetch('/', {{ method: 'POST', body: files[0] }})">
          <button onclick="this.textContent = 'Done'">Go</button>'''.encode())
    def do_POST(self):
        notes.write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(204); self.end_headers()
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
CONFIG = '[app]\nstart = "python3 server.py {port} {data}"\nurl = "http://127.0.0.1:{port}/"\n'
ASK_THE_APP = (
    """python3 -c 'import sys, socket; socket.create_connection(("127.0.0.1", sys.argv[1]))' {port}"""
)
PROCESS = {"do": "capture", "of": "text", "target": {"role": "heading"}}
FLOWS = {
    "Notes outlive a restart": [
        {"do": "upload", "target": {"name": "Import"}, "file": "fixtures/notes.json"},
        {"expect": "command", "run": "cat {data}/notes", "contains": "Milk"},
        {"expect": "command", "run": ASK_THE_APP},
        PROCESS | {"name": "before"},
        {"do": "relaunch"},
        PROCESS | {"name": "after"},
        {"expect": "different", "captures": ["before", "after"]},
        {"expect": "text", "target": {"css": "p"}, "equals": '["Milk"]'},
    ],
    "A <b>clean</b> start has \x1b[31mnotes": [{"expect": "command", "run": "test -e {data}/notes"}],
    "Everything is clicked": [{"do": "click", "target": {"css": "h1, p"}}, {"do": "reload"}],
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = make_project(tmp_path_factory.mktemp("notes"), {"server.py": SERVER}, CONFIG)
    flows = {
        f"qa/flows/{n}.json": json.dumps({"name": name, "steps": FLOWS[name]}) for n, name in enumerate(FLOWS)
    }
    write_files(folder, flows | {"qa/flows/fixtures/notes.json": '["Milk"]', "qa/flows/users.json": "[]"})
    return folder


@pytest.fixture(scope="module")
def replayed(project):
    return qaloop(
        project, "replay", "qa/flows", "--json", "--junit", "out/junit.xml", "--html", "out/page.html"
    )


def test_each_flow_of_a_folder_runs_and_three_outranks_one(replayed):
    assert [(each["result"], each["step"]) for each in replayed.json] == [
        ("passed", None),
        ("failed", 1),
        ("could-not-run", 1),
    ], replayed
    assert replayed.exit_code == 3 and "users.json has no steps" in replayed.err


def test_junit_keeps_failures_apart_from_errors(project, replayed):
    [suite] = ElementTree.parse(project / "out/junit.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [[problem.tag for problem in case] for case in suite] == [[], ["failure"], ["error"]]


def test_the_page_is_one_file_with_pictures_events_and_video(project, replayed):
    page = (project / "out/page.html").read_text()
    sources = re.findall(r'(?:src|href)="([^;",]*)', page)
    assert (sources.count("data:image/webp"), sources.count("data:video/webm")) == (10, 3)
    assert all(source.startswith("data:") for source in sources)
    assert "POST /" in page and "&lt;b&gt;clean" in page and "(not reached)" in page


def test_a_name_picks_flows(project):
    ran = qaloop(project, "replay", "qa/flows", "-k", "CLEAN")
    assert (ran.exit_code, ran.out.splitlines()[0]) == (
        1,
        "failed: A <b>clean</b> start has notes (qa/flows/1.json)",
    )
    assert qaloop(project, "replay", "qa/flows", "-k", "nothing of the kind").exit_code == 2


async def test_an_mcp_client_uses_the_app_and_saves_a_flow_that_replays(project):
    server = StdioServerParameters(command=str(PROGRAM), args=["mcp"], cwd=project, env=environment())
    async with Client(server) as client:

        async def call(name, /, **arguments):
            return (await client.call_tool(name, arguments)).content[-1]

        names = {tool.name for tool in (await client.list_tools()).tools}
        [ref] = re.findall(r'- button "Go" \[ref=(e\d+)\]', (await call("ui_snapshot")).text)
        assert 'button "Done"' in (await call("ui_click", ref=ref)).text
        await call("ui_wait_for", text="Done")
        assert (await call("ui_screenshot")).mime_type == "image/png"
        assert "Saved 3 steps" in (await call("flow_save", name="../Go works")).text
        assert "Try another name" in (await call("flow_save", name="Go works")).text
    assert names >= {"ui_goto", "ui_type", "ui_press", "ui_drag", "ui_scroll", "ui_state", "ui_batch"}
    saved = (project / "qa/flows/go-works.json").rename(project / "saved.json")
    assert qaloop(project, "replay", saved).exit_code == 0
