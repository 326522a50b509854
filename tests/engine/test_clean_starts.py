"""What a clean start takes over from earlier ones to save time, and that it is never the app's state."""

import json
import sys
from contextlib import asynccontextmanager

import pytest

from qaloop.core.flow import Flow
from qaloop.engine.run import run_flow
from tests.proof.steps import click, goto, status, visible
from tests.support.projects import commit, make_project
from tests.support.sandboxes import config_text
from tests.support.staging import staged

APP = """
import os, secrets, sys
from pathlib import Path
from flask import Flask, Response, redirect, request

app, folder, in_memory = Flask(__name__), Path(os.environ["DATA"]), {}
BUILD = "first"
PAGE = '''<h1>Hello</h1><p role=status></p><script src=/app.js></script>
<form method=post action=/add><button>Add</button></form><a href=/pick>Pick</a><a href=/leave>Leave</a>
<script>fetch("/count").then((answer) => answer.text()).then((count) => {
  const seen = [build, count, %d, localStorage.user, localStorage.note];
  document.querySelector("p").textContent = seen.join(" ");
})</script>'''

def session():
    token = request.cookies.get("token", "none")
    if os.environ["SESSIONS"] == "memory":
        return in_memory.get(token)
    return [] if (folder / f"{token}.txt").exists() else None

@app.get("/")
def home():
    if session() is None and os.environ["SESSIONS"] != "none":
        return '''<form method=post action=/login>
<button onclick="localStorage.user = 'ann'">Log in</button>'''
    return PAGE % len(session() or [])

@app.post("/login")
def login():
    in_memory[token := secrets.token_hex()] = []
    (folder / f"{token}.txt").touch()
    answer = redirect("/")
    answer.set_cookie("token", token)
    return answer

@app.get("/pick")
def pick():
    session().append("milk")
    return redirect("/")

@app.get("/leave")
def leave():
    (folder / f"{request.cookies['token']}.txt").unlink()
    return "<h1>Bye</h1>"

@app.post("/add")
def add():
    (folder / "item.csv").touch()
    return "<h1>Added</h1><script>localStorage.note = 'left'; fetch('/count', {cache: 'reload'})</script>"

@app.get("/count")
def count():
    return str(len(list(folder.glob("*.csv")))), {"Cache-Control": "max-age=999"}

@app.get("/app.js")
def script():
    print("SENT THE SCRIPT")
    return Response(f"const build = '{BUILD}'", headers={"Cache-Control": "max-age=999, immutable"})

app.run(port=int(sys.argv[1]))
"""
LOGIN = json.dumps({"steps": [goto(), click("Log in"), visible("Hello")]})


@asynccontextmanager
async def shop(folder, sessions, data="{data}", contain=False):
    login = {} if sessions == "none" else {"login": "login.json"}
    start, env = f"{sys.executable} app.py {{port}}", {"DATA": data, "SESSIONS": sessions}
    config = config_text({"contain": contain}, start=start, env=env, **login)
    async with staged(make_project(folder, {"app.py": APP, "login.json": LOGIN}, config)) as stage:
        yield stage


async def passes(stage, *steps, commit=None):
    """Returns how many times it logged in."""
    stage.driver.requests.clear()
    trace = await run_flow(stage, Flow(steps=steps), commit=commit)
    assert trace.passed, trace.explanation
    return sum(each.url == "/login" for each in stage.driver.requests)


async def test_files_stay_cached_but_not_what_followed_a_write_nor_an_earlier_build(tmp_path):
    async with shop(tmp_path, "none") as stage:
        for _ in range(3):
            await passes(stage, status("first 0 0"))
        assert stage.sandbox.output_since(0).count("SENT THE SCRIPT") == 1
        await passes(stage, click("Add"), goto(), status("first 1 0 left"))
        await passes(stage, status("first 0 0"))
        newer = commit(tmp_path, {"app.py": APP.replace('"first"', '"second"')})
        await passes(stage, status("second 0 0"), commit=newer)


@pytest.mark.parametrize("data", ["{data}", "."])
async def test_a_login_is_run_once_and_comes_back_as_it_was_whatever_flows_did_since(tmp_path, data):
    async with shop(tmp_path, "files", data) as stage:
        fresh = status("first 0 0 ann")
        assert await passes(stage, fresh, click("Add"), visible("Added")) == 1
        assert await passes(stage, fresh, click("Leave", "link"), visible("Bye")) == 0
        assert await passes(stage, fresh) == 0
        stage.restart_next_time(is_cold=True)
        assert await passes(stage, fresh) == 1
        assert len(list(stage.sandbox.context.layout.folder.glob("*/*.txt"))) == 1


async def test_a_session_in_the_servers_memory_is_never_used_twice(tmp_path):
    async with shop(tmp_path, "memory") as stage:
        for _ in range(3):
            steps = status("first 0 0 ann"), click("Pick", "link"), status("first 0 1 ann")
            assert await passes(stage, *steps) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="Bubblewrap exists only on Linux.")
async def test_a_spare_start_is_logged_in_and_has_its_code_measured(tmp_path, monkeypatch):
    for limit in ("WORTH_SECONDS", "LEAST_RESTARTS", "LEAST_FREE_MEMORY"):
        monkeypatch.setattr(f"qaloop.sandbox.spare.{limit}", 0)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    async with shop(tmp_path, "files", contain=True) as stage:
        await stage.measure_code()
        folders, pieces = set(), []
        for _ in range(4):
            await passes(stage, status("first 0 0 ann"))
            await stage.code.take()
            await stage.perform(Flow(steps=[click("Add")]).steps[0])
            pieces.append({each for each in await stage.code.take() if "app.py" in each})
            folders.add(stage.sandbox.context.layout.folder.stat().st_ino)
        assert len(folders) == 2 and pieces[0] and pieces[1:] == pieces[:-1]
