"""A project's tracker."""

from qaloop.core.project import Project
from qaloop.tracker.database import Database
from qaloop.tracker.nights import Nights
from qaloop.tracker.tickets import Tickets


class Tracker:
    def __init__(self, project: Project) -> None:
        folder = project.make_state_folder()
        self.database = Database(folder / "tracker.db")
        self.tickets = Tickets(self.database, folder / "tickets")
        self.nights = Nights(self.database)
