"""From a night's measuring to its report and its explorers' charters."""

import json
import sys
from datetime import timedelta

from qaloop.core.conditions import DESKTOP
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.core.steps import Goto
from qaloop.engine.stage import open_stage
from qaloop.reports.exports.markdown import night_markdown
from qaloop.reports.exports.night_json import night_json
from qaloop.reports.morning import morning_page
from qaloop.reports.summary import summarise
from qaloop.rounds.exploring.charters import of_missed_code
from qaloop.sandbox.workspace import open_workspace
from qaloop.survey.coverage import measuring
from qaloop.tracker.tracker import Tracker
from tests.support.projects import commit, git, make_project

CONFIG = f"""[app]
start = "{sys.executable} -m flask run --port {{port}}"
url = "http://127.0.0.1:{{port}}/"
"""
APP = '''import flask
app = flask.Flask(__name__)

@app.get("/")
def home():
    """The first page."""
    title = "Shop"
    return f"<title>{title}</title><script src='/static/shop.js'></script>"

@app.get("/refunds")
def refunds():
    return "Refunds"
'''
FILES = {
    "app.py": APP,
    "export.py": "def export_orders():\n    return []\n",
    "static/shop.js": "document.title += '!';\nfunction emptyBasket() {\n  document.title = '';\n}\n",
    "tests/test_app.py": "def test_nothing():\n    assert True\n",
}


def begin_night(root):
    tracker = Tracker(find_project(root))
    return tracker.nights.begin(now() + timedelta(hours=1), git(root, "rev-parse", "HEAD"), None)


async def visit(root, night, url):
    """As one round would. Gives the changed pieces that it reached, and the summary."""
    project = find_project(root)
    tracker = Tracker(project)
    with open_workspace(project) as workspace:
        async with (
            open_stage(workspace, lambda event: tracker.nights.record(night.id, None, event)) as stage,
            measuring(stage, tracker, night.id) as coverage,
        ):
            await stage.clean_start(DESKTOP)
            await stage.perform(Goto(url=url))
            changed = set(filter(coverage.is_changed, await coverage.take()))
    return changed, summarise(project, tracker, night)


async def test_the_report_and_the_charters_name_what_no_round_of_the_night_reached(tmp_path):
    night = begin_night(make_project(tmp_path, FILES, CONFIG))
    changed, summary = await visit(tmp_path, night, "/")
    assert not changed
    assert summary.code.sentence == "Reached 63% of the app's code: 7 of 11 statements and branches."
    missed = {each["file"]: each for each in json.loads(night_json(summary))["code"]["missed"]}
    assert missed.keys() == {"app.py", "export.py", "static/shop.js"}
    assert missed["app.py"]["routes"] == [{"pattern": "GET /refunds", "line": 10}]
    assert missed["static/shop.js"]["functions"] == [{"name": "emptyBasket", "line": 2}]
    for text in (morning_page(summary), night_markdown(summary)):
        assert all(part in text for part in ("63%", "GET /refunds", "export.py", "emptyBasket"))
    code = Tracker(find_project(tmp_path)).code
    assert [charter.detail for charter in of_missed_code(code)] == [
        "File: app.py\nRoutes: GET /refunds",
        "File: export.py\nFunctions: export_orders",
        "File: static/shop.js\nFunctions: emptyBasket",
    ]

    _, summary = await visit(tmp_path, night, "/refunds")
    assert (summary.code.tonight.reached, summary.code.routes) == (8, [])

    commit(tmp_path, {"app.py": "import os\n" + APP.replace('"Shop"', '"Store"')})
    _, summary = await visit(tmp_path, night, "/")  # As after a fix, whose lines have moved.
    assert (summary.code.tonight.reached, summary.code.tonight.pieces) == (8, 11)

    changed, summary = await visit(tmp_path, begin_night(tmp_path), "/")
    assert changed == {"app.py:1", "app.py:8"}
    assert summary.code.sentence.endswith("8 of 12 statements and branches. Night 1 reached 72% of 11.")


async def test_with_coverage_off_nothing_is_measured_and_no_share_is_claimed(tmp_path):
    night = begin_night(make_project(tmp_path, FILES, CONFIG + "[survey]\ncoverage = false\n"))
    _, summary = await visit(tmp_path, night, "/")
    assert json.loads(night_json(summary))["code"]["reached"] is None
    assert "None of the app's code was measured" in night_markdown(summary)
