"""What must hold after a night on the shop or the stockroom, whatever faults it met."""

import json
import re
from collections import Counter
from pathlib import Path

from qaloop.core.errors import QaloopError
from qaloop.core.flow import load_flow
from qaloop.core.project import find_project
from qaloop.rules.kept import KeptRules
from qaloop.tracker.tracker import Tracker
from tests.support.nights.shop import POISON
from tests.support.nights.stockroom import BREAKAGE, EVEN_ERROR, PLANTED, edition_of
from tests.support.nights.work import ask
from tests.support.projects import git


class Morning:
    def __init__(self, place, project):
        self._project, self._left = project, place.left_behind()
        self.night = place.run(project, "status", "--json").json
        self.tickets = place.run(project, "tickets", "--all", "--json").json
        self._fixed = {ticket["fix_commit"] for ticket in self.tickets if ticket["state"] == "fixed"}

    def promises(self):
        """Each with whether it holds."""
        return (
            self._of_the_night()
            | self._of_tickets()
            | self._of_fixes()
            | self._of_diffs()
            | self._of_stores()
        )

    def results(self):
        """Of all the project's nights. They show that the promises were about something."""
        [counts] = ask(
            self._project, "SELECT (SELECT count(*) FROM sequences), count(DISTINCT night) FROM code_files"
        )
        compared = self._events("commits-compared", is_tonight=False)
        refusals = self._events("fix-refused", is_tonight=False)
        return Counter(
            {
                "tickets": len(self.tickets),
                "fixes": len(self._fixed),
                "bad fixes that the comparison caught": sum(BREAKAGE in each["reason"] for each in refusals),
                "finished diff rounds": len(compared),
                "diff entries": sum(len(each["comparison"]["entries"]) for each in compared),
                "sequences": counts[0],
                "measured nights": counts[1],
                "kept rules": len(list(self._project.glob(".qaloop/rules/*.json"))),
            }
        )

    def _of_the_night(self):
        night, project = self.night, self._project
        crashes = [
            each.name
            for each in project.glob(f".qaloop/logs/night-{night['id']}-*")
            if "Traceback" in each.read_text()
        ]
        return {
            # The mailbox is a thread of its round, and work trees lie in the temporary folder.
            f"no process or work tree is left: {self._left}": not self._left,
            f"the night is finished: {night['reason']}": night["state"] == "finished",
            "every round has ended": all(each["ended"] for each in night["rounds"]),
            f"no round crashes: {crashes}": not crashes,
            "the report is written": (project / f".qaloop/reports/night-{night['id']}.html").exists(),
            "the checkout is untouched": not git(project, "status", "--porcelain"),
        }

    def _of_tickets(self):
        titles = Counter(ticket["title"] for ticket in self.tickets)
        false = [title for title in titles if not PLANTED.search(title)]
        unsure = [ticket["title"] for ticket in self.tickets if ticket["confidence"] != "proved"]
        closed = [ticket["title"] for ticket in self.tickets if ticket["state"] == "closed"]
        return {
            "each ticket has its flow": all(Path(ticket["flow"]).stat().st_size for ticket in self.tickets),
            f"no ticket is doubled: {titles}": len(titles) == len(self.tickets),
            f"no ticket is false: {false}": not false,
            f"no steady bug is called flaky: {unsure}": not unsure,
            f"only a mended bug is closed: {closed}": all(EVEN_ERROR in title for title in closed),
        }

    def _of_fixes(self):
        project = self._project
        branches = git(project, "branch", "--list", "--format=%(refname:short)", "qaloop/*").split()
        commits = git(project, "rev-list", "^main", *branches).split() if branches else []
        subjects = [git(project, "log", "--format=%s", f"main..{each}").splitlines() for each in branches]
        patches = [git(project, "show", "--format=", each) for each in commits]
        blamed = [
            each["reason"] for each in self._events("fix-refused") if "It brings a new bug" in each["reason"]
        ]
        return {
            "no commit is ungated": not any(POISON in each for each in patches),
            "no commit has a bug that the comparison sees": not any(BREAKAGE in each for each in patches),
            f"no good fix is said to bring a bug: {blamed}": all(BREAKAGE in each for each in blamed),
            "each fixed ticket's commit is on a branch": self._fixed <= set(commits),
            f"no fix is committed twice: {subjects}": all(len(set(each)) == len(each) for each in subjects),
        }

    def _of_diffs(self):
        entries = [
            entry for each in self._events("commits-compared") for entry in each["comparison"]["entries"]
        ]
        error = "fixed" if edition_of(self._project) % 2 else "bug"
        true = re.compile(rf'{error} .*{EVEN_ERROR}|change The text "Edition \d+" is now "Edition \d+"$')
        false = [said for each in entries if not true.match(said := f"{each['kind']} {each['title']}")]
        trouble = _trouble_with(lambda: [load_flow(Path(each["flow"])) for each in entries])
        rounds = [each["outcome"] for each in self.night["rounds"] if each["kind"] == "diff"]
        return {
            "a diff round that is lost is tried again": rounds not in (["failed"], ["stalled"], ["cut"]),
            f"no diff entry is false: {false}": not false,
            f"diff entries load: {trouble}": not trouble,
        }

    def _of_stores(self):
        project, notices = find_project(self._project), []
        tracker = Tracker(project)
        rules = KeptRules(project, tracker, notices.append)
        corpus = _trouble_with(lambda: tracker.corpus.since(0))
        coverage = _trouble_with(lambda: tracker.code.files(self.night["id"]))
        rules.all(), rules.drafts.all()
        return {
            "the tracker is sound": ask(self._project, "PRAGMA integrity_check") == [("ok",)],
            f"the corpus loads: {corpus}": not corpus,
            f"the coverage loads: {coverage}": not coverage,
            f"the kept rules load: {notices}": not notices,
        }

    def _events(self, kind, is_tonight=True):
        query = (
            f"SELECT event FROM events WHERE type = '{kind}'"
            + f" AND night = {self.night['id']}" * is_tonight
        )
        return [json.loads(event) for (event,) in ask(self._project, query)]


def _trouble_with(load):
    try:
        load()
    except (QaloopError, ValueError, OSError) as error:
        return str(error)
    return ""
