"""What the moves of the map and the sequences of one round share."""

from datetime import datetime, timedelta
from random import Random

from qaloop.core.record import now
from qaloop.engine.stage import Stage
from qaloop.proof.filing import Filer
from qaloop.survey.coverage import NightCoverage
from qaloop.survey.mapper import Mapper
from qaloop.survey.sequences.corpus import Corpus
from qaloop.survey.sequences.novelty import Observer
from qaloop.tracker.tracker import Tracker


class SurveyContext:
    def __init__(
        self,
        stage: Stage,
        tracker: Tracker,
        night: int,
        coverage: NightCoverage,
        rng: Random,
        ends: datetime | None = None,
    ) -> None:
        config = stage.project.config.survey
        self.stage, self.tracker, self.night, self.rng = stage, tracker, night, rng
        self.ends = ends
        """When the round will be cut."""
        self.observer = Observer(stage.driver, coverage)
        self.corpus = Corpus(
            tracker.corpus, coverage, night, keeps=config.guided and config.sequences is not False
        )
        self.mapper = Mapper(tracker.map, night, stage)
        self.filer = Filer(stage, tracker, night)

    @property
    def why_not_unattended(self) -> str:
        """Why the app must not be used at will, as sequences, rules and flows do. Empty if it may."""
        config, sandbox = self.stage.project.config, self.stage.sandbox.context
        if self.stage.project.allow_writes and not self.stage.is_attached:
            return "--allow-writes lets the app write to data that a clean start may not restore"
        if not self.stage.can_undo:
            return "a clean start cannot restore this app's data"
        has_keys = any(sandbox.variables.get(name) for name in config.app.keys)
        if has_keys and sandbox.containment.has_network and not config.survey.sequences:
            return "the app has keys and the network, so they might cost money (survey.sequences allows it)"
        return ""

    def time_to_shrink(self) -> timedelta:
        """For one finding. Its proof must fit into the round too."""
        allowed = self.stage.project.config.tickets.shrink
        return min(allowed, (self.ends - now()) / 3) if self.ends else allowed
