"""Nights under a seeded stream of faults. `promises.py` says what must hold all the same."""

import random
import re
import signal
import time
from collections import Counter
from contextlib import suppress
from datetime import datetime

import psutil

from tests.support.messages_api import fail
from tests.support.nights.place import command_of, wait_for
from tests.support.nights.promises import Morning
from tests.support.nights.shop import make_shop
from tests.support.nights.work import NOTHING, Work, ask

SIGNALS = {"kill": signal.SIGKILL, "freeze": signal.SIGSTOP}
TARGETS = ("round", "browser", "page", "app", "model", "supervisor")
MISHAPS = {
    "silent stream": lambda reply: reply.going_silent(),
    "429": lambda reply: fail(429, retry_after=1),
    "529": lambda reply: fail(529),
}
KINDS = (*(f"{how} {whom}" for how in SIGNALS for whom in TARGETS), *MISHAPS, "full disk", "clock jump")
WORDS = {
    "round": re.compile(r"\0qaloop\.rounds\0"),
    "browser": re.compile(r"^(?!.*--type=).*\0--remote-debugging-pipe"),
    "page": re.compile(r"--type=renderer"),
    "app": re.compile(r"\0(http\.server|server\.py)\0"),
}
OUTLIVED = ("kill app", "freeze app", "kill page", "freeze page", "kill browser", "clock jump")
"""A round can go on after these."""
ENDS_A_ROUND = ("round", "browser", "app", "supervisor")
WITH_THE_MODEL = ("exploring", "fixing")
COMPARISONS = ("diff round", "gate's comparison")
ON_THE_WAY = (*WITH_THE_MODEL, "mapping", "rechecking", NOTHING)
"""A round must get through these to reach the other kinds of work, so faults come seldom there."""
SECONDS_AN_EVENT = 8
GLANCE_SECONDS = 0.2
LONGEST_WAIT = 1200
CALM = (1, 2, 3, 5, 8, 21)
"""How many events a night may store after it lost a round, so that the next fault meets another phase."""


def needs_the_model(kind):
    return kind in MISHAPS or kind.endswith("model")


class Chaos:
    def __init__(
        self,
        place,
        model,
        seed,
        stall,
        calm=CALM,
        aim=0,
        make=make_shop,
        fill_disk=None,
        say=lambda line: None,
    ):
        """`aim` is the mean of the seconds that a fault waits in the work that has met most."""
        self.place, self.model, self.random = place, model, random.Random(seed)
        self.faults, self.outcomes, self.broken, self.margins = Counter(), Counter(), [], []
        self.met, self.results, self.projects, self.measured = Counter(), {}, 0, 0
        self._aim, self._make = aim, make
        self._stall, self._calm, self._fill_disk, self._say = stall, calm, fill_disk, say
        place.shift_clock(0)
        self.new_project()

    def new_project(self):
        self.projects += 1
        self.project = self._make(self.place.folder / f"shop-{self.projects}", self.model, self._stall, "8s")
        self._seen, self._work = set(), Work(self.project, self.place)

    @property
    def totals(self):
        return sum(self.results.values(), Counter())

    def night(self, length, faults, until=None, only="", kinds=KINDS):
        """Takes faults of those kinds off the list for as long as the night lasts. Once all are taken and
        `until` holds, the clock is put forward to just before the end."""
        self.supervisor = self.place.start(self.project, "run", f"{length}s", *["--only", only] * bool(only))
        wait_for(lambda: self._ask("SELECT id FROM nights WHERE ended IS NULL") or self._is_over())
        first = self.place.run(self.project, "status", "--json").json
        deadline = datetime.fromisoformat(first["deadline"]).timestamp()
        # A clock that was put back does not lengthen the night.
        self._now, self._read = time.time() + self.place.shift, time.monotonic()
        kind = KINDS[0]
        while faults and self._stay_calm(deadline, kind.endswith(ENDS_A_ROUND)):
            work, doing = self._take_aim(faults[0], deadline)
            if self._is_over():
                break
            is_measured = self._aim and self._work.is_server_measured()
            for kind in [each for each in faults if each in kinds]:
                if self._inflict(kind, work, deadline):
                    self._say(f"{self._left(deadline):4.0f} s left: {kind} in {work} ({doing[:90]})")
                    self.faults[kind] += 1
                    self.met[work] += 1
                    self.measured += is_measured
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

    def is_not_comparing(self):
        return self._work.now()[0] not in COMPARISONS

    def _left(self, deadline):
        passed, self._read = time.monotonic() - self._read, time.monotonic()
        self._now = max(self._now + passed, time.time() + self.place.shift)
        return deadline - self._now

    def _is_over(self):
        return self.supervisor.poll() is not None

    def _ask(self, query):
        return ask(self.project, query)

    def _take_aim(self, kind, deadline):
        """Waits until the night moves again, and then the longer the more faults its present work has met."""
        told = self._work.last_told()
        while True:
            work, doing = self._work.now()
            if not self._aim or self._left(deadline) < 20 or self._is_over():
                return work, doing
            chance = GLANCE_SECONDS / self._mean_wait(kind, work)
            if self._work.last_told() != told and self.random.random() < chance:
                return work, doing
            time.sleep(GLANCE_SECONDS)

    def _mean_wait(self, kind, work):
        if work in WITH_THE_MODEL and needs_the_model(kind):
            return self._aim / 4
        if work in ON_THE_WAY:
            return self._aim * 3
        least = 0.5 if work in COMPARISONS else 0.1  # Or nearly all would meet their start.
        return self._aim * (least + (self.met[work] / max([6, *self.met.values()])) ** 2)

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

    def _inflict(self, kind, work, deadline):
        """False if there is nothing to inflict it on just now."""
        is_model_in_use = work in WITH_THE_MODEL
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
            if work == NOTHING:  # The night may have ended, and `run` would begin another.
                return False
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

    def _signal_one(self, words, number):
        """Any of them, since a comparison runs three apps and a sandbox has a spare."""
        with suppress(psutil.Error):
            awake = (each for each in self.place.processes() if each.status() != psutil.STATUS_STOPPED)
            found = [each for each in awake if words.search("\0".join(command_of(each)))]
            if found := [each for each in found if not set(each.children(recursive=True)) & set(found)]:
                self.random.choice(found).send_signal(number)
                return True
        return False

    def _check(self, first):
        morning = Morning(self.place, self.project)
        night, tickets = morning.night, morning.tickets
        promises = {
            f"the deadline is kept: {self.margins[-1]:.1f} s": self.margins[-1] > 0,
            "it is the same night": (night["id"], night["deadline"]) == (first["id"], first["deadline"]),
            "no ticket is lost": self._seen <= {ticket["id"] for ticket in tickets},
            "no traceback is shown": "Traceback" not in self.supervisor.log.read_text(),
            **morning.promises(),
        }
        name = f"{self.project.name}, night {night['id']}"
        self.broken += [f"{name}: {promise}" for promise, holds in promises.items() if not holds]
        self.outcomes += Counter(f"{each['kind']} {each['outcome']}" for each in night["rounds"])
        self.results[self.project] = morning.results()
        self.place.shift_clock(-self.place.shift)
