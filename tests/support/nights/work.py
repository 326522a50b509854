"""What kind of work a running night does just now, by what it tells and stores."""

import json
import re
import sqlite3
from contextlib import closing, suppress

import psutil

from tests.support.nights.stockroom import MODELS_RULE, RULE

NOTHING = "no round"
OF_ROUNDS = {
    "survey": "mapping",
    "explore": "exploring",
    "fix": "fixing",
    "recheck": "rechecking",
    "diff": "diff round",
}
OF_WORDS = {
    "rules": re.compile(f"^trying a rule|{RULE['name']}|{MODELS_RULE['name']}"),
    "proving": re.compile("^(proving|shrinking|localising):"),
    "data checks": re.compile("^checking data"),
    "users": re.compile(r"^reading \S+ as "),
    "sequences": re.compile(r"^move \d+ of a sequence"),
}
OF_MOVES = {"check": "data checks", "mail": "mail", "access": "users", "hand-over": "users"}
OF_STEPS = {'"open_mail"': "mail", '"do":"as"': "users"}
IN_PASSING = ("making a clean start", "starting ")
"""Any work does these, so they count as what the round last told of."""


def ask(project, query):
    address = f"file:{project}/.qaloop/tracker.db?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, timeout=0.2, uri=True)) as database:
        return database.execute(query).fetchall()
    return []


class Work:
    def __init__(self, project, place):
        self._project, self._place = project, place
        self._comparing = {}
        """The round in which each comparison's folder was first seen. A killed round leaves its own."""
        self._last = {}

    def now(self):
        """The kind, and the round's own words."""
        with suppress(OSError, ValueError):
            pulse = json.loads((self._project / ".qaloop/night.json").read_text())
            for each in pulse["rounds"]:
                return self._kind(pulse["night"], each["round"], each["kind"], each["doing"]), each["doing"]
        return NOTHING, ""

    def last_told(self):
        with suppress(OSError):
            return (self._project / ".qaloop/night.json").stat().st_mtime_ns
        return None

    def is_server_measured(self):
        for process in self._place.processes():
            with suppress(psutil.Error):
                if "server.py" in process.cmdline() and "probes" in process.environ().get("PYTHONPATH", ""):
                    return True
        return False

    def _kind(self, night, number, kind, doing):
        folders = self._place.temp.glob("*/*/diff-*/.qaloop")
        owners = [self._comparing.setdefault(each, (night, number)) for each in folders]
        if kind == "fix" and (night, number) in owners:
            return "gate's comparison"
        if kind not in ("survey", "explore"):
            return OF_ROUNDS[kind]
        if told := next((work for work, words in OF_WORDS.items() if words.search(doing)), None):
            self._last[night, number] = told
            return told
        if doing.startswith(IN_PASSING) and (last := self._last.get((night, number))):
            return last
        self._last.pop((night, number), None)
        held = f"SELECT kind, move FROM moves WHERE night = {night} AND round = {number} AND outcome IS NULL"
        for move_kind, move in ask(self._project, held):
            by_steps = (work for step, work in OF_STEPS.items() if step in move)
            return OF_MOVES.get(move_kind) or next(by_steps, "mapping")
        return "surveying otherwise" if kind == "survey" else OF_ROUNDS[kind]
