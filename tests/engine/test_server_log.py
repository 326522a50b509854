"""Exceptions that real servers log, from the step to the ticket."""

import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from qaloop.core.findings import Fingerprint
from qaloop.core.flow import Flow, load_flow
from qaloop.engine.run import run_flow
from qaloop.engine.walker_runner import WalkerRunner, reach
from qaloop.proof.filing import Filer
from qaloop.walkers.registry import walker_named
from tests.proof.steps import click, goto
from tests.support.projects import commit, make_project
from tests.support.sandboxes import config_text
from tests.support.staging import staged
from tests.support.tickets import file_ticket, tracker_in

FLASK = """
import logging, os, socket, sys, threading, time
from flask import Flask, abort, request

app = Flask(__name__)
BUTTONS = "save late total export twice missing refuse mild mail hangup".split()

def logged(work, level=logging.ERROR):
    try:
        work()
    except Exception:
        app.logger.log(level, "It went wrong", exc_info=True)
    return "ok"

def price():
    return {}["price"]

def hang_up():
    near, far = socket.socketpair()
    far.close()
    near.send(b"x")

@app.get("/")
def home():
    buttons = (f"<button onclick=\\"fetch('/{n}', {{method: 'POST'}})\\">{n}</button>" for n in BUTTONS)
    return "<h1>Shop</h1>" + "".join(buttons) + "<a href='/report'>Report</a>"

@app.post("/<name>")
def act(name):
    if name == "save":
        return logged(lambda: int("many"))
    if name == "late":
        threading.Timer(0.3, lambda: [][1]).start()
    if name in ("total", "export"):
        price()
    if name == "twice":
        app.config["calls"] = calls = app.config.get("calls", 0) + 1
        return 1 / 0 if calls == 1 else None.x
    if name == "missing":
        logged(lambda: abort(404))
        abort(404)
    if name == "refuse":
        return logged(lambda: float("x")), 400
    if name == "mild":
        return logged(lambda: float("y"), logging.WARNING)
    if name == "mail":
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            return logged(lambda: socket.create_connection(closed.getsockname()))
    return logged(hang_up) if name == "hangup" else "ok"

@app.get("/report")
def report():
    return price()

def tick():
    while not time.sleep(0.3):
        logged(lambda: os.stat("no-such-job"))

logged(lambda: __import__("optional_extra"))
if os.environ.get("JOB"):
    app.before_request(lambda: threading.Thread(target=tick, daemon=True).start())
app.run(port=int(sys.argv[1]))
"""
NODE = """
const save = (note) => note.title.trim();
require("http").createServer((request, response) => {
  if (request.method == "POST") try { save({}) } catch (error) { console.error(error) }
  response.setHeader("Content-Type", "text/html");
  response.end(`<h1>Notes</h1><button onclick="fetch('/', {method: 'POST'})">save</button>`);
}).listen(process.argv[2], "127.0.0.1");
"""
WALKERS = [walker_named(name) for name in ("server-error", "failed-request")]


@asynccontextmanager
async def serving(folder, files, **app):
    config = config_text({"contain": False}, **app) + '[tickets]\nshrink = "1s"\n'
    async with staged(root := make_project(folder / "shop", files, config)) as stage:

        async def findings(*steps):
            route = Flow(steps=[goto(), *steps])
            assert await reach(stage, route)
            return await WalkerRunner(stage, route).glance(WALKERS)

        yield SimpleNamespace(root=root, stage=stage, findings=findings)


def flask(folder, **app):
    return serving(folder, {"app.py": FLASK}, start=f"{sys.executable} app.py {{port}}", **app)


@pytest.fixture(scope="module")
async def shop(tmp_path_factory):
    async with flask(tmp_path_factory.mktemp("flask")) as shop:
        yield shop


async def test_an_exception_behind_a_200_is_a_ticket_that_passes_once_it_is_fixed(tmp_path):
    async with serving(tmp_path, {"app.js": NODE}, start="node app.js {port}") as notes:
        [filing] = await Filer(notes.stage, tracker_in(tmp_path), None).file(
            await notes.findings(click("save"))
        )
        ticket = filing.ticket
        assert (ticket.confidence, ticket.finding.walker) == ("proved", "server-error")
        assert "TypeError" in ticket.title and "at save (app.js:2" in ticket.finding.actual
        moved = commit(notes.root, {"app.js": "\n\n" + NODE})
        assert (await run_flow(notes.stage, load_flow(ticket.flow_file), commit=moved)).failed
        fixed = commit(notes.root, {"app.js": NODE.replace(".trim()", "?.trim()")})
        assert (await run_flow(notes.stage, load_flow(ticket.flow_file), commit=fixed)).passed


async def test_a_ticket_does_not_pass_because_its_exception_now_comes_with_a_refusal(tmp_path):
    async with serving(tmp_path, {"app.js": NODE}, start="node app.js {port}") as notes:
        [finding] = await notes.findings(click("save"))
        refusing = NODE.replace("console.error(error)", "console.error(error); response.statusCode = 401")
        trace = await run_flow(notes.stage, finding.flow, commit=commit(notes.root, {"app.js": refusing}))
        assert trace.verdict.reason == "cannot-tell"


async def test_noise_at_the_start_refusals_warnings_and_lost_connections_are_no_findings(shop):
    assert not await shop.findings(*map(click, ["missing", "refuse", "mild", "mail", "hangup"]))
    assert shop.stage.sandbox.output_since(0).count("Traceback") >= 3
    [finding] = await shop.findings(click("missing"), click("save"))
    assert finding.title.startswith("The server logs an exception: ValueError: invalid literal")


async def test_a_flow_waits_for_an_exception_that_comes_after_the_answer(shop):
    flow = Flow(steps=[goto(), click("late"), {"expect": "walker", "walker": "server-error"}])
    assert "IndexError" in (await run_flow(shop.stage, flow)).verdict.observed


async def test_requests_that_fail_in_one_place_are_one_ticket_with_the_traceback(shop, tmp_path):
    findings = [
        *await shop.findings(click("total")),
        *await shop.findings(click("export")),
        *await shop.findings(click("Report", "link")),
    ]
    filer = Filer(shop.stage, tracker_in(tmp_path), None)
    filings = await filer.file(findings)
    assert [each.result for each in filings] == ["filed", "known", "known"]
    assert 'File "app.py"' in findings[0].actual and "KeyError: 'price'" in findings[0].actual
    with_no_log = findings[0].model_copy(update={"fingerprint": findings[0].untraced, "untraced": None})
    assert [each.result for each in await filer.file([with_no_log])] == ["known"]


async def test_two_causes_behind_one_address_are_two_findings(shop):
    findings = await shop.findings(click("twice"), click("twice"))
    assert [each.fingerprint.observed for each in findings] == ["ZeroDivisionError", "AttributeError"]


async def test_a_ticket_from_before_tracebacks_were_read_is_not_filed_again(shop, tmp_path):
    tracker, fault = tracker_in(tmp_path), "POST /total 500"
    flow = Flow(
        steps=[goto(), click("total"), {"expect": "walker", "walker": "failed-request", "fault": fault}]
    )
    mark = Fingerprint(kind="failed-request", template="request", observed=fault)
    old = file_ticket(tracker, flow=flow, fingerprint=mark)
    [filing] = await Filer(shop.stage, tracker, None).file(await shop.findings(click("total")))
    assert (filing.result, filing.ticket.id) == ("known", old.id)
    assert (await run_flow(shop.stage, flow)).failed


async def test_a_background_job_is_not_blamed_on_a_step(tmp_path):
    async with flask(tmp_path, env={"JOB": "1"}) as shop:
        findings = []
        while not findings:
            findings = await shop.findings(*[click("mild")] * 5)
        [filing] = await Filer(shop.stage, tracker_in(tmp_path), None).file(findings)
        assert filing.result == "dropped" and "background job" in filing.detail
