"""The rules that models wrote. They lie in `.qaloop/rules/` until a person adopts them."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

from qaloop.core.errors import UsageError
from qaloop.core.events import Emit, Notice, ignore
from qaloop.core.project import RULES_FOLDER, Project
from qaloop.core.steps import require_screen_only
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket
from qaloop.rules.rule import Rule, load_rule, load_rules
from qaloop.tracker.tracker import Tracker

LONGEST_STEM = 60


class KeptRules:
    def __init__(
        self, project: Project, tracker: Tracker, emit: Emit = ignore, folder: str = "rules"
    ) -> None:
        self._project, self._tracker, self._emit = project, tracker, emit
        self.folder = project.state_folder / folder

    @property
    def drafts(self) -> "KeptRules":
        """Those whose first trial has not ended, since their round did. No night runs them."""
        return KeptRules(self._project, self._tracker, self._emit, "rule-drafts")

    def all(self) -> list[Rule]:
        """Retired ones too. A mistake in one is told, and does not stop the rest."""
        rules: dict[str, Rule] = {}
        for path in sorted(self.folder.glob("*.json")):
            try:
                rule = load_rule(path, self._project)
                for step in rule.flow.steps:
                    require_screen_only(step)
                rules.setdefault(rule.name, rule)
            except UsageError as error:
                self._emit(Notice(text=f"The kept rule {path.name} is left out. {error}"))
        return list(rules.values())

    def active(self, beside: Iterable[Rule] = ()) -> list[Rule]:
        """Those to run. The user's own rule wins over one of the same name."""
        taken = {rule.name for rule in beside}
        return [rule for rule in self.all() if rule.name not in taken and not self.is_retired(rule)]

    def named(self, name: str) -> Rule | None:
        return next((rule for rule in self.all() if rule.name == name), None)

    def ticket_of(self, rule: Rule) -> Ticket | None:
        return self._tracker.tickets.with_fingerprint(rule.fingerprint)

    def of_ticket(self, ticket: Ticket) -> Rule | None:
        fingerprint = ticket.finding.fingerprint
        rules = self.all() if fingerprint.kind == "rule" else []
        return next((rule for rule in rules if rule.fingerprint == fingerprint), None)

    def is_retired(self, rule: Rule) -> bool:
        """For as long as its ticket is dismissed, so reopening that brings it back."""
        ticket = self.ticket_of(rule)
        return bool(ticket and ticket.state == "dismissed")

    def keep(self, rule: Rule) -> Path:
        """It takes the place of one of the same name."""
        earlier = self.named(rule.name)
        path = (earlier and earlier.path) or _free_path(self.folder, rule.name)
        self.folder.mkdir(parents=True, exist_ok=True)
        whole = path.with_suffix(".new")  # A survey beside this round must never read half of it.
        whole.write_text(rule.flow.to_json(), encoding="utf-8")
        return whole.replace(path)

    def drop(self, rule: Rule) -> None:
        if (stored := self.named(rule.name)) and stored.path:
            stored.path.unlink(missing_ok=True)

    def meant_by(self, words: str) -> Rule:
        """By its name, its file, or its ticket's number."""
        for rule in self.all():
            assert rule.path
            if words == rule.name or Path(words).name in (rule.path.name, rule.path.stem):
                return rule
        if not re.fullmatch(r"#?[0-9]{1,30}", words):
            raise UsageError(
                f'No model\'s rule is called "{one_line(words, 80)}". `qaloop adopt` lists them.'
            )
        ticket = self._tracker.tickets.get(int(words.lstrip("#")))
        if not (found := self.of_ticket(ticket)):
            raise UsageError(f"Ticket {ticket.id} comes from no rule that waits to be adopted.")
        return found

    def adopt(self, rules: Sequence[Rule]) -> list[Path]:
        """Moves all into the checkout, or none. Their tickets may be fixed unasked from then on."""
        taken = {each.name: each.path for each in load_rules(self._project)}
        for rule in rules:
            if (ticket := self.ticket_of(rule)) and ticket.state == "dismissed":
                why = f"is retired, since ticket {ticket.id} is dismissed. Reopen that first"
            elif rule.name in taken:
                why = f"is the name of {taken[rule.name]} too. Remove or rename that first"
            else:
                continue
            raise UsageError(f'"{rule.name}" {why}. Nothing was changed.')
        return [self._move(rule) for rule in rules]

    def _move(self, rule: Rule) -> Path:
        (folder := self._project.root / RULES_FOLDER).mkdir(parents=True, exist_ok=True)
        with (path := _free_path(folder, rule.name)).open("x", encoding="utf-8") as file:
            file.write(rule.flow.to_json())
        self.drop(rule)
        if ticket := self.ticket_of(rule):
            text = f"Its rule is adopted as {path.relative_to(self._project.root)}."
            self._tracker.tickets.record_adoption(ticket.id, text, rule.as_the_projects)
        return path


def _free_path(folder: Path, name: str) -> Path:
    stem = "-".join(re.findall(r"\w+", name.lower()))[:LONGEST_STEM].strip("-") or "rule"
    paths = (folder / (f"{stem}-{number}.json" if number > 1 else f"{stem}.json") for number in count(1))
    return next(path for path in paths if not path.exists())
