"""Nights on the shop under a seeded stream of faults, and the promises that must hold all the same."""

import random
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

import psutil

from tests.support.messages_api import fail
from tests.support.nights.place import wait_for
from tests.support.nights.shop import POISON, make_shop
from tests.support.projects import git

SIGNALS = {"kill": signal.SIGKILL, "freeze": signal.SIGSTOP}
TARGETS = ("round", "browser", "app", "model", "supervisor")
MISHAPS = {
    "silent stream": lambda reply: reply.going_silent(),
    "429": lambda reply: fail(429, retry_after=1),
    "529": lambda reply: fail(529),
}
KINDS = (*(f"{how} {whom}" for how in SIGNALS for whom in TARGETS), *MISHAPS, "full disk", "clock jump")
WORDS = {"round": "qaloop.rounds", "browser": "--remote-debugging-pipe", "app": "http.server"}
RUNNING = "SELECT kind FROM rounds WHERE ended IS NULL"
ENDS_A_ROUND = ("round", "browser", "app", "supervisor")
SECONDS_AN_EVENT = 8
LONGEST_WAIT = 1200
CALM = (1, 2, 3, 5, 8, 21)
"""How many events a night may store after it lost a round, so that the next fault meets another phase."""


class Chaos:
    def __init__(self, place, model, seed, stall, calm=CALM, fill_disk=None, say=lambda line: None):
        self.place, self.model, self.random = place, model, random.Random(seed)
        self.faults, self.outcomes, self.broken, self.margins = Counter(), Counter(), [], []
        self.tickets = self.commits = self.projects = 0
        self._stall, self._calm, self._fill_disk, self._say = stall, calm, fill_disk, say
        place.shift_clock(0)
        self.new_project()

    def new_project(self):
        self.projects += 1
        self.project = make_shop(self.place.folder / f"shop-{self.projects}", self.model, self._stall, "8s")
        self._seen = set()

    def night(self, length, faults, until=None):
        """Takes faults off the list for as long as the night lasts. Once all are taken and `until` holds,
        the clock is put forward to just before the end."""
        self.supervisor = self.place.start(self.project, "run", f"{length}s")
        wait_for(lambda: self._ask("SELECT id FROM nights WHERE ended IS NULL") or self._is_over())
        first = self.place.run(self.project, "status", "--json").json
        deadline = datetime.fromisoformat(first["deadline"]).timestamp()
        # A clock that was put back does not lengthen the night.
        self._now, self._read = time.time() + self.place.shift, time.monotonic()
        kind = KINDS[0]
        while faults and self._stay_calm(deadline, kind.endswith(ENDS_A_ROUND)):
            for kind in faults:
                if self._inflict(kind, deadline):
                    self._say(f"{self._left(deadline):4.0f} s left: {kind}")
                    self.faults[kind] += 1
                    faults.remove(kind)
                    break
            else:
                kind = ""
        if until and not faults:
            wait_for(lambda: until() or self._is_over(), LONGEST_WAIT)
            self.place.shift_clock(deadline - time.time() - self.place.shift - min(60, length / 20))
        wait_for(self._is_over, LONGEST_WAIT)
        self.margins.append(self._left(deadline))
        self._check(first)

    def has_fixed(self):
        return bool(self._ask("SELECT id FROM tickets WHERE state = 'fixed'"))

    def _left(self, deadline):
        passed, self._read = time.monotonic() - self._read, time.monotonic()
        self._now = max(self._now + passed, time.time() + self.place.shift)
        return deadline - self._now

    def _is_over(self):
        return self.supervisor.poll() is not None

    def _ask(self, query):
        address = f"file:{self.project}/.qaloop/tracker.db?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, timeout=0.2, uri=True)) as database:
            return database.execute(query).fetchall()
        return []

    def _stay_calm(self, deadline, is_recovering):
        def count():
            self._seen |= {number for (number,) in self._ask("SELECT id FROM tickets")}
            return sum(number for (number,) in self._ask("SELECT count(*) FROM events"))

        def is_late():
            return self._is_over() or self._left(deadline) < 20

        calm = self.random.choice(self._calm) if is_recovering else 0
        enough, latest = count() + calm, time.monotonic() + calm * SECONDS_AN_EVENT
        wait_for(lambda: count() >= enough or time.monotonic() > latest or is_late(), 3600)
        time.sleep(self.random.uniform(0.2, 3))
        return not is_late()

    def _inflict(self, kind, deadline):
        """False if there is nothing to inflict it on just now."""
        is_model_in_use = any(each in ("explore", "fix") for (each,) in self._ask(RUNNING))
        if kind in MISHAPS:
            if is_model_in_use and not self.model.mishaps:
                self.model.mishaps.append(MISHAPS[kind])
                return True
            return False
        if kind == "clock jump":
            self._left(deadline)
            self.place.shift_clock(self.random.choice((-3600, -20, 10)) if self.place.shift >= 0 else 10)
            return True
        if kind == "full disk":
            with self._fill_disk():
                time.sleep(self.random.uniform(1, 6))
            return True
        how, whom = kind.split()
        if whom == "supervisor":
            self.supervisor.send_signal(SIGNALS[how])
            time.sleep(self.random.uniform(0.1, 3))
            lost, self.supervisor = self.supervisor, self.place.start(self.project, "run", "8h")
            lost.wait(120)
            wait_for(lambda: "resumed" in self.supervisor.log.read_text() or self._is_over())
        elif whom == "model":
            if not is_model_in_use:
                return False
            self.model.process.send_signal(SIGNALS[how])
            time.sleep(self.random.uniform(2, 12))
            self.model.kill()
            self.model.start()
        else:
            return self._signal_one(WORDS[whom], SIGNALS[how])
        return True

    def _signal_one(self, word, number):
        with suppress(psutil.Error):
            awake = (each for each in self.place.processes() if each.status() != psutil.STATUS_STOPPED)
            if found := [each for each in awake if word in each.cmdline()]:
                max(found, key=lambda each: each.pid).send_signal(number)
                return True
        return False

    def _check(self, first):
        left = self.place.left_behind()
        night = self.place.run(self.project, "status", "--json").json
        tickets = self.place.run(self.project, "tickets", "--all", "--json").json
        titles = Counter(ticket["title"] for ticket in tickets)
        newest = git(self.project, "branch", "--list", "--format=%(refname:short)", "qaloop/*").split()
        commits = git(self.project, "rev-list", "^main", *newest).split() if newest else []
        fixed = {ticket["fix_commit"] for ticket in tickets if ticket["state"] == "fixed"}
        subjects = [git(self.project, "log", "--format=%s", f"main..{each}").splitlines() for each in newest]
        promises = {
            f"nothing is left: {left}": not left,
            f"the deadline is kept: {self.margins[-1]:.1f} s": self.margins[-1] > 0,
            "it is the same night": (night["id"], night["deadline"]) == (first["id"], first["deadline"]),
            f"the night is finished: {night['reason']}": night["state"] == "finished",
            "every round has ended": all(each["ended"] for each in night["rounds"]),
            "the report is written": (self.project / f".qaloop/reports/night-{night['id']}.html").exists(),
            "no ticket is lost": self._seen <= {ticket["id"] for ticket in tickets},
            "each ticket has its flow": all(Path(ticket["flow"]).stat().st_size for ticket in tickets),
            f"no ticket is doubled: {titles}": len(titles) == len(tickets),
            "no commit is ungated": not any(POISON in git(self.project, "show", each) for each in commits),
            "each fixed ticket's commit is on a branch": fixed <= set(commits),
            f"no fix is committed twice: {subjects}": all(len(set(each)) == len(each) for each in subjects),
            "the checkout is untouched": not git(self.project, "status", "--porcelain"),
            "the tracker is sound": self._ask("PRAGMA integrity_check") == [("ok",)],
            "no traceback is shown": "Traceback" not in self.supervisor.log.read_text(),
        }
        self.broken += [promise for promise, holds in promises.items() if not holds]
        self.outcomes += Counter(f"{each['kind']} {each['outcome']}" for each in night["rounds"])
        self.tickets, self.commits = self.tickets + len(tickets), self.commits + len(fixed)
        self.place.shift_clock(-self.place.shift)
