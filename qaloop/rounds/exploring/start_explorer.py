"""Prepares an explore round: its assignment, its first screen and its prompts."""

from dataclasses import dataclass, replace

from pydantic import Field

from qaloop.core.events import ExploreBegan, NotesLeft
from qaloop.core.personas import Exploration, all_personas, load_persona
from qaloop.core.prompts import as_data, render_prompt
from qaloop.core.record import Record
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket
from qaloop.core.tools import Answer
from qaloop.core.urls import without_ids
from qaloop.rounds.exploring import charters
from qaloop.rounds.exploring.assignment import Assignment, assign
from qaloop.rounds.exploring.charters import Charter
from qaloop.rules.kept import KeptRules
from qaloop.rules.requirements import Requirements, read_requirements
from qaloop.rules.rule import Rule
from qaloop.sandbox.workspace import Workspace
from qaloop.tools.explorer.explorer_session import ExplorerSession
from qaloop.tools.explorer.rule_tools import known_rules
from qaloop.tracker.tracker import Tracker

KNOWN_SHOWN = 40
NOTES_SHOWN = 6
LONGEST_NOTES = 500
REQUIREMENTS_SHOWN = 6_000
FINISH = "End the round."


class FinishArguments(Record):
    summary: str = Field(description="What you covered.")
    notes: str = Field(
        "", description="For the next explorer, in 60 words: how to get places, what is untried."
    )


@dataclass(frozen=True)
class ExplorerStart:
    session: ExplorerSession
    assignment: Assignment
    number: int
    system: str
    prompt: str

    async def finish(self, given: FinishArguments) -> Answer:
        notes = one_line(given.notes or given.summary, LONGEST_NOTES)
        self.session.tracker.explorations.leave_notes(self.number, notes)
        self.session.stage.emit(NotesLeft(text=notes))
        return Answer(given.summary, ends_round=True)


async def start_explorer(
    session: ExplorerSession, workspace: Workspace, persona: str | None, goal: str | None = None
) -> ExplorerStart:
    """Chooses a persona and a charter, unless they are given."""
    given, tracker = workspace.project.given, session.tracker
    requirements, earlier = read_requirements(workspace), tracker.explorations.recent()
    personas = [load_persona(persona, given)] if persona else all_personas(given)
    rules = known_rules(session)
    possible = [charters.of_goal(goal)] if goal else _charters(workspace, tracker, requirements, rules)
    assignment = assign(personas, possible, earlier)
    assignment = replace(assignment, condition=await session.stage.nearest(assignment.condition))
    who, condition, charter = assignment.persona, assignment.condition, assignment.charter
    exploration = Exploration(
        persona=who.name, condition=condition, subject=charter.subject, charter=charter.title
    )
    number = tracker.explorations.begin(exploration)
    session.stage.emit(ExploreBegan(**exploration.model_dump(exclude={"notes"})))
    session.persona, session.condition = who, condition
    snapshot = await session.start_at(charter.screen.route if charter.screen else None)
    area = f"{charter.title} {charter.detail} {snapshot if charter.screen else ''}"
    nearest = requirements.nearest(area, REQUIREMENTS_SHOWN)
    prompt = render_prompt(
        "explore_task",
        given,
        charter=charter,
        condition=condition,
        requirements=[passage for passage in nearest if passage.text != charter.detail],
        rules=[rule.name for rule in rules],
        known=_known(tracker, charter, area),
        notes=_notes(earlier, charter),
        snapshot=as_data(snapshot),
        users=list(dict.fromkeys([*session.stage.users.everyone, *workspace.project.signed_up()])),
        has_mail=workspace.project.config.app.mail,
    )
    system = render_prompt(
        "explore", given, persona=who.text, limits=who, owns_data=not session.stage.is_attached
    )
    return ExplorerStart(session, assignment, number, system, prompt)


def _charters(
    workspace: Workspace, tracker: Tracker, requirements: Requirements, rules: list[Rule]
) -> list[Charter]:
    return [
        *charters.of_drafts(KeptRules(workspace.project, tracker).drafts.all()),
        *charters.of_outgrown_rules(rules, tracker),
        *charters.of_commits(workspace),
        *charters.of_screens(tracker.map.least_explored()),
        *charters.of_missed_code(tracker.code),
        *charters.of_requirements(requirements),
    ]


def _known(tracker: Tracker, charter: Charter, area: str) -> list[Ticket]:
    """The tickets to show the explorer: those near its charter first, and walkers' tickets last."""
    place = without_ids(charter.screen.url) if charter.screen else ""
    alike = {ticket.id for ticket in tracker.search.similar(area, KNOWN_SHOWN // 2)}

    def remoteness(ticket: Ticket) -> tuple[bool, bool, int]:
        is_near = ticket.id in alike or place in map(without_ids, ticket.urls)
        return not is_near, bool(ticket.finding.walker), -ticket.id

    return sorted(tracker.tickets.in_states("open", "fixed", "dismissed"), key=remoteness)[:KNOWN_SHOWN]


def _notes(earlier: list[Exploration], charter: Charter) -> list[Exploration]:
    """The last notes left on this charter, and the latest on any."""
    noted = [each for each in earlier if each.notes]
    same = [each for each in noted if each.subject == charter.subject][-1:]
    return list(dict.fromkeys([*same, *noted[len(same) - NOTES_SHOWN :]]))
