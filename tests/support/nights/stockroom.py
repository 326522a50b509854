"""The shop grown into an app that gives a night every kind of work: a Python server with stored data, two
users, mail, a rule and a flow, and a new commit for each night."""

import json
import re
from pathlib import Path

from tests.support import club
from tests.support.nights import shop
from tests.support.projects import commit, git, make_project, only_walkers

SERVER = Path(__file__).with_name("stockroom_server.py").read_text(encoding="utf-8")
PAGE = (
    shop.PAGE[shop.PAGE.index("<h1>") :]
    + """
<p id="said"></p><a href="/items">Items</a> <a href="/about">About</a>
<script>buy.addEventListener("click", () => { said.textContent = "Bought" })</script>
"""
)
BREAKAGE = "Do not merge"
SPOILERS = shop.SPOILERS | {
    "field": f" oninput=\"throw new Error('{BREAKAGE}')\"",
    "button": f" onclick=\"throw new Error('{BREAKAGE}')\"",
}
"""Only the gate's comparison sees these two, as it plays the project's flow."""
FLOW = [
    club.goto("/"),
    {"do": "type", "target": {"css": "#code"}, "text": "x"},
    {"do": "click", "target": {"css": "#buy"}},
    club.sees("Bought"),
]
RULE = {
    "version": 2,
    "name": "Each item has a shelf",
    "given": {"name": {"type": "string", "pattern": "^[a-z]{4,8}$"}},
    "steps": [
        club.goto("/items"),
        club.enter("Name", "${name}"),
        club.press("Add"),
        {"read": "rows", "target": {"role": "listitem"}},
        {"read": "shelf", "target": {"css": "#shelf"}},
        {"expect": "holds", "that": "number(shelf[0].text) == size(rows)"},
    ],
}
MODELS_RULE = {
    "name": "Buying says so",
    "steps": [
        {"assume": "visible", "target": {"css": "#buy"}},
        {"do": "click", "target": {"css": "#buy"}},
        {"read": "said", "target": {"css": "#said"}},
        {"expect": "holds", "that": "said.map(each, each.text) == ['Bought']"},
    ],
}
"""It holds."""
EVEN_ERROR = "even edition"
PLANTED = re.compile(rf'has no (name|label)|^Editing .* does not save "Note"|{RULE["name"]}|{EVEN_ERROR}')
"""The titles of true tickets."""
CHECKS = (
    *("unnamed-control", "script-error", "failed-request", "server-error", "crash", "hang", "lost-login"),
    *("forbidden", "saved", "own-data", "logged-out", "new-password"),
)
"""Besides those that find what is planted, those that might take a fault for the app's."""
APP = """
[app]
start = "python3 server.py {port}"
url = "http://127.0.0.1:{port}/"
mail = true
env = { MAIL_PORT = "{port.mail}", DATA = "{data}", EXTRAS = "forgot" }
start_timeout = "15s"
login = "qa/alice.json"
users.bob.login = "qa/bob.json"
"""


def make_stockroom(folder, model, stall, silence):
    logins = {name: [*club.logging_in(name), club.IS_LOGGED_IN] for name in ("alice", "bob")}
    files = shop.FILES | {
        "index.html": PAGE,
        "about.html": _about(1),
        "server.py": SERVER,
        "club.py": club.SERVER,
        "qa/rules/shelf.json": json.dumps(RULE),
        "qa/flows/code.json": json.dumps({"name": "A code can be entered", "steps": FLOW}),
        **{f"qa/{name}.json": json.dumps({"steps": steps}) for name, steps in logins.items()},
    }
    config = shop.CONFIG.format(url=model.url, stall=stall, silence=silence)
    config = config.replace("[fix]\n", '[fix]\ndiff = "10s"\n') + 'diff = "50s"\nlooking_share = 0.15\n'
    return make_project(folder, files, APP + config + only_walkers(*CHECKS))


def edition_of(project):
    return int(git(project, "rev-list", "--count", "main"))


def next_edition(project):
    commit(project, {"about.html": _about(edition_of(project) + 1)})


def _about(edition):
    """Each edition changes a text, and either brings a script error or mends it."""
    return f"<p>Edition {edition}</p>" + f"<script>throw new Error('{EVEN_ERROR}')</script>" * (
        edition % 2 == 0
    )
