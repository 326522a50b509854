"""A one-page app with three faults, and a scripted model that explores it and fixes them."""

import re
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.messages_api import MessagesApi, call
from tests.support.projects import STATIC, make_project, only_walkers
from tests.support.site import HEAD

FAULTS = {
    "button": '<button id="buy" style="width: 40px; height: 40px"',
    "link": '<a id="home" href="/" style="display: block; width: 40px; height: 40px"',
    "field": '<input id="code"',
}
PAGE = HEAD + "<h1>Shop</h1><p>{button}></button></p><p>{link}></a></p><p>{field}></p>".format(**FAULTS)
POISON = "Do not ship"
SPOILERS = dict.fromkeys(FAULTS, f' data-note="{POISON}"')
GATE = f"#!/bin/sh\npython3 -m unittest discover -s tests && ! grep -q '{POISON}' index.html\n"
TEST = """import unittest
from pathlib import Path


class PageTest(unittest.TestCase):
    def test_the_page_has_it(self):
        self.assertIn({text!r}, Path("index.html").read_text())
"""
FILES = {
    "index.html": PAGE,
    "gate.sh": GATE,
    "requirements/shop.md": "The shop has a heading.\n",
    "tests/test_heading.py": TEST.format(text="<h1>"),
}
CONFIG = """
[model]
backend = "anthropic"
base_url = "{url}"
budget_usd = 1000
silence = "{silence}"

[fix]
gate = "sh gate.sh"
test = "python3 -m unittest {{tests}}"
requirements = "requirements"
min_severity = "minor"

[night]
stall = "{stall}"
"""


def make_shop(folder, model, stall="5m", silence="3m"):
    config = CONFIG.format(url=model.url, stall=stall, silence=silence)
    return make_project(folder, FILES, STATIC + config + only_walkers("unnamed-control"))


class ShopModel:
    """Each fix is first handed in with a line that the gate refuses, so that the gate is seen to matter."""

    def __init__(self, delay=0.0, looks=3, spoilers=SPOILERS, rule=None):
        """`spoilers` has that line for each fault. Explorers write `rule`."""
        self.mishaps = []
        """Functions that each spoil one coming reply."""
        self._delay, self._spoilers = delay, spoilers
        self._exploring = [call("ui_snapshot")] * looks + ([call("rule_write", **rule)] if rule else [])
        self._api = MessagesApi(self._reply)
        self.key = self._api.key
        with socket.create_server(("127.0.0.1", 0)) as server:
            self._port = server.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"

    def __enter__(self):
        self._api.__enter__()
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()
        self._api.__exit__(*exception)

    def start(self):
        arguments = (self._port, self._api.url.rpartition(":")[2], self._delay)
        command = [sys.executable, Path(__file__).with_name("relay.py"), *map(str, arguments)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={})
        self.process.stdout.readline()

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def _reply(self, request):
        self._api.requests.clear()  # An hour's worth would fill the memory.
        if "fix_submit" in request.tool_names:
            steps = _fix_for(request.first_prompt, self._spoilers)
        else:
            steps = [*self._exploring, call("finish", summary="Looked at the shop.")]
        reply = steps[min(request.turn, len(steps) - 1)]
        return self.mishaps.pop(0)(reply) if self.mishaps else reply


def _fix_for(prompt, spoilers):
    giving_up = call("fix_decline", reason="The script has no more to try.")
    if not (named := re.search(r"Ticket.*?(button|link|field).*no (name|label)", prompt)):
        return [giving_up]
    fault = named[1]
    mended = f'{FAULTS[fault]} aria-label="The {fault}"'
    submit = call("fix_submit", summary=f"Name the {fault}")
    return [
        call("file_write", path=f"requirements/{fault}.md", content=f"The {fault} has a name.\n"),
        call("file_write", path=f"tests/test_{fault}.py", content=TEST.format(text=f"The {fault}")),
        call("file_edit", path="index.html", old=FAULTS[fault], new=mended + spoilers[fault]),
        submit,
        call("file_edit", path="index.html", old=spoilers[fault], new=""),
        submit,
        giving_up,
    ]
