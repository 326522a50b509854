"""Coverage of Python and Node servers, which the sandbox switches on."""

import sys

import pytest

from qaloop.core.code import file_of, line_of
from qaloop.core.steps import Goto
from tests.support.projects import make_project
from tests.support.staging import begin, staged

PYTHON = """import os, sys
from http.server import BaseHTTPRequestHandler, HTTPServer
import coverage, random

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/a":
            text = "first"
        else:
            text = f"{coverage.OWN} {random.OWN} {getattr(sys, 'customised', '')}"
        self.send_response(200); self.end_headers(); self.wfile.write(text.encode())

server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
if os.fork():
    os.wait()
server.serve_forever()
"""
NODE = """import { createServer } from "node:http";
import library from "library";

createServer((request, response) => {
  if (request.url === "/a") {
    response.end(library("first"));
  } else {
    response.end(`second ${globalThis.customised}`);
  }
}).listen(process.argv[2], "127.0.0.1");
"""
PYTHON_FILES = {
    "server.py": PYTHON,
    "coverage.py": "OWN = 'insured'",
    "random.py": "OWN = 'lucky'",
    "extra/sitecustomize.py": "import sys; sys.customised = 'customised'",
}
NODE_FILES = {
    "server.mjs": NODE,
    "preload.cjs": "globalThis.customised = 'customised';",
    "node_modules/library/index.js": "module.exports = (text) => {\n  return text;\n};",
}


def config(start, more=""):
    return f'[app]\nstart = "{start} {{port}}"\nurl = "http://127.0.0.1:{{port}}/"\n{more}'


async def pieces_at(stage, url):
    await stage.perform(Goto(url=url))
    return {(file_of(piece), line_of(piece)) for piece in await stage.code.take()}


async def shown(stage):
    return " ".join(node.name + node.value for node in (await stage.driver.tree()).walk())


async def test_a_forking_python_server_is_measured_move_by_move_and_keeps_its_own_modules(tmp_path):
    make_project(tmp_path, PYTHON_FILES, config(f"{sys.executable} server.py", 'env.PYTHONPATH = "extra"'))
    async with staged(tmp_path) as stage:
        await stage.measure_code()
        await begin(stage)
        assert "insured lucky customised" in await shown(stage)
        assert {"server.py:13", "server.py:10", "coverage.py:1"} <= await stage.code.take()
        for _ in range(2):
            assert await pieces_at(stage, "/a") == {("server.py", line) for line in (7, 8, 11)}
        assert await pieces_at(stage, "/b") == {("server.py", line) for line in (7, 10, 11)}
        stage.restart_next_time()
        await begin(stage)
        assert "server.py:13" in await stage.code.take()
        assert stage.code.gaps() == []


@pytest.mark.parametrize("packages", [[], ["library"]])
async def test_a_node_server_is_measured_move_by_move_and_a_package_only_if_it_is_named(tmp_path, packages):
    more = f'env.NODE_OPTIONS = "--require ./preload.cjs"\n[survey]\npackages = {packages}'
    make_project(tmp_path, NODE_FILES, config("node server.mjs", more))
    async with staged(tmp_path) as stage:
        await stage.measure_code()
        await begin(stage)
        assert "second customised" in await shown(stage)
        await stage.code.take()
        in_package = {("library/index.js", 2)} if packages else set()
        for _ in range(2):
            assert await pieces_at(stage, "/a") == {("server.mjs", 5), ("server.mjs", 6), *in_package}
        assert await pieces_at(stage, "/b") == {("server.mjs", 5), ("server.mjs", 8)}


@pytest.mark.parametrize(
    ("flags", "opening", "why"),
    [
        ("", "import os; assert not any('probes' in each for each in os.environ.values())", "only without"),
        ("-I", "", "No Python process loaded the probe"),
    ],
)
async def test_a_server_that_cannot_be_measured_runs_all_the_same_and_that_is_said(
    tmp_path, flags, opening, why
):
    server = f"{opening}\nimport runpy\nrunpy.run_module('http.server', run_name='__main__')"
    files = {"server.py": server, "index.html": "<title>Shop</title><script>document.title += '!'</script>"}
    make_project(tmp_path, files, config(f"{sys.executable} {flags} server.py -b 127.0.0.1"))
    async with staged(tmp_path) as stage:
        await stage.measure_code()
        await begin(stage)
        assert "index.html:1.0" in await stage.code.take()
        [gap] = stage.code.gaps()
        assert why in gap
