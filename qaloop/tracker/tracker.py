"""A project's tracker."""

from qaloop.core.project import Project
from qaloop.tracker.attempts import Attempts
from qaloop.tracker.code import Code
from qaloop.tracker.corpus import StoredCorpus
from qaloop.tracker.database import Database
from qaloop.tracker.explorations import Explorations
from qaloop.tracker.lifecycle import Lifecycle
from qaloop.tracker.map import Map
from qaloop.tracker.nights import Nights
from qaloop.tracker.search import Search
from qaloop.tracker.statistics import Statistics
from qaloop.tracker.store import TicketStore
from qaloop.tracker.tickets import Tickets
from qaloop.tracker.triage import Triage
from qaloop.tracker.unproved import UnprovedFindings


class Tracker:
    def __init__(self, project: Project) -> None:
        folder = project.make_state_folder()
        self.database = Database(folder / "tracker.db")
        store = TicketStore(self.database, folder / "tickets")
        self.tickets = Tickets(store)
        self.search = Search(store)
        self.triage = Triage(store)
        self.lifecycle = Lifecycle(store)
        self.statistics = Statistics(self.database)
        self.map = Map(self.database)
        self.code = Code(self.database)
        self.corpus = StoredCorpus(self.database)
        self.explorations = Explorations(store)
        self.unproved = UnprovedFindings(self.database)
        self.nights = Nights(self.database)
        self.attempts = Attempts(self.database, folder / "attempts")
