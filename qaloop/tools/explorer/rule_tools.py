"""The explorer's tools for writing rules. A rule is tried at once, and sent back unless it says something."""

from datetime import timedelta
from functools import partial
from typing import Any

from pydantic import Field, ValidationError

from qaloop.core.documents import explain
from qaloop.core.errors import UsageError
from qaloop.core.events import Notice
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow, FlowFile
from qaloop.core.project import RULES_FOLDER
from qaloop.core.prompts import as_data
from qaloop.core.record import Record
from qaloop.core.text import one_line
from qaloop.core.tools import Answer
from qaloop.engine.stage import Stage
from qaloop.proof.budget import TimeBudget
from qaloop.rules import counterexamples
from qaloop.rules.cases import Case
from qaloop.rules.kept import KeptRules
from qaloop.rules.rule import Rule, backing_of, load_rules, rule_by_a_model
from qaloop.rules.trial import Objection, RuleTrial, example, try_rule
from qaloop.rules.values import draw_values
from qaloop.survey.rule_search import RuleResult, search_with_rules
from qaloop.tools.batch import refs_in
from qaloop.tools.explorer.explorer_session import ExplorerSession
from qaloop.tools.session_tool import SessionTool

MOST_STEPS = 50
MOST_KEPT = 200
"""A night shares its cases among all rules."""

WRITE = (
    "Keep a rule: what must hold from ANY state and for ANY values. Every night tries it thousands of "
    "times. First go where it applies: it is tried at once, and sent back if it never applies, cannot fail "
    "or nearly always breaks. Steps are as in ui_batch, with no refs. Begin by assuming all that it needs, "
    'as {"assume":"visible","target":T} or {"assume":"holds","that":CEL}: that discards a case which does '
    "not fit. Then read, act, read again, and "
    '{"expect":"holds","that":"after.map(i,i.text)==before.map(i,i.text)+[x]"}. '
    "With no action it is checked after every move. CEL: a read is a list; ints and doubles do not mix in "
    "arithmetic (number(text) and sum(list) are doubles); assume size(rows)>0 before rows[0]. "
    "The same name again replaces a rule."
)
SENT_BACK: dict[Objection, str] = {
    "never-applies": "its assumptions were false in every case. Go to a state where they hold, or mend them.",
    "cannot-run": "no case got through. Mend the step, or assume what it needs.",
    "cannot-fail": "it cannot fail. It still held when what it read was changed. Expect more, of what is "
    "read after the action.",
    "nearly-always-breaks": "it broke in nearly every case, so the rule is more likely wrong than the app. "
    'Mend it. If you are sure that the app is wrong, send it again with "stand_by": true.',
}


class Written(Record):
    name: str = Field(pattern=r"\S", max_length=150, description="A sentence that states it.")
    because: str = Field(
        "", max_length=1_000, description="The requirement's whole sentence, word for word, if there is one."
    )
    given: dict[str, Any] = Field({}, description='Each variable\'s JSON Schema. Use one as "${name}".')
    steps: list[dict[str, Any]] = Field(min_length=1, max_length=MOST_STEPS)
    stand_by: bool = False


class Named(Record):
    name: str


class MaybeNamed(Record):
    name: str | None = None


class Length(Record):
    seconds: int = Field(45, ge=1, le=300)


async def _write(session: ExplorerSession, given: Written) -> Answer:
    rule, kept, steps = _parsed(session, given), _kept(session), list(session.steps)
    _require_room(session, rule)
    session.rules_tried.add(given.model_dump_json())
    kept.drafts.keep(rule)  # The round may end during its trial.
    route = Flow(steps=tuple(steps)).at(session.condition)
    trial = await try_rule(session.stage, rule, route, draw_values(rule, 0))
    objection = None if given.stand_by and trial.objection == "nearly-always-breaks" else trial.objection
    if objection:
        kept.drafts.drop(rule)
        told = [f"Sent back: {SENT_BACK[objection]}", _account(trial)]
    else:
        earlier = kept.named(rule.name)
        kept.keep(rule)
        kept.drafts.drop(rule)
        told = await _accept(session, rule, trial, is_rewritten=bool(earlier and earlier.flow != rule.flow))
    await session.return_to(steps)
    where = (
        "You are back where you were" if session.steps == steps else "Not all your steps could be made again"
    )
    page = f"{where}. The page has new refs.\n{as_data(await session.changes())}"
    return Answer("\n".join([*told, page]), is_error=bool(objection))


async def _accept(session: ExplorerSession, rule: Rule, trial: RuleTrial, is_rewritten: bool) -> list[str]:
    backing = backing_of(rule, session.stage.sandbox.context.workspace)
    told = ["Kept.", _account(trial)]
    if is_rewritten:
        told += await _withdraw_ticket(session, rule, "Its rule was written anew.")
    if rule.flow.because and not backing:
        told.append("No requirement says `because` word for word, so its tickets will wait for a person.")
    if broken := trial.first("broken"):
        finding = counterexamples.finding_of(*broken).model_copy(update={"backing": backing})
        session.rules_reported.add(rule.name)
        result = await session.hand_in(session.tracker.unproved.add(finding), partial(_shrunk, *broken))
        told.append(f"The case that broke is reported as a bug. {result}")
        told.append("If it is the rule that is wrong, write it again or drop it: that withdraws the report.")
    return told


async def _shrunk(route: Flow, case: Case, stage: Stage) -> Finding:
    return await counterexamples.shrink(stage, route, case, TimeBudget(stage.project.config.tickets.shrink))


async def _drop(session: ExplorerSession, given: Named) -> Answer:
    kept = _kept(session)
    if not (rule := kept.named(given.name)) or kept.is_retired(rule):
        raise UsageError("No rule that a model may drop has that name. rule_read lists the rules.")
    kept.drop(rule)
    session.stage.emit(Notice(text=f"A model's rule is dropped: {rule.name}"))
    return Answer("\n".join(["Dropped.", *await _withdraw_ticket(session, rule, "Its rule was dropped.")]))


async def _withdraw_ticket(session: ExplorerSession, rule: Rule, why: str) -> list[str]:
    # An earlier round's report or ticket may be a true bug that this model has never seen.
    if rule.name in session.rules_reported:
        await session.prover.forget(rule.fingerprint)
    if not (ticket := _kept(session).ticket_of(rule)):
        return []
    is_own = ticket.id in (each.id for each in session.filed)
    if (is_own or "stale" in ticket.flags) and session.tracker.explorations.withdraw(
        ticket.id, why, session.night
    ):
        return [f"Ticket {ticket.id} is withdrawn."]
    return []


async def _read(session: ExplorerSession, given: MaybeNamed) -> Answer:
    rules = known_rules(session)
    if given.name is None:
        return Answer(as_data("\n".join(rule.name for rule in rules)) if rules else "There are no rules yet.")
    if not (rule := next((each for each in rules if each.name == given.name), None)):
        raise UsageError("No rule has that name. Without a name, rule_read lists them.")
    return Answer(as_data(rule.flow.to_json()))


async def _search(session: ExplorerSession, given: Length) -> Answer:
    if not (rules := _kept(session).active(beside=_projects_rules(session))):
        raise UsageError("No rule is kept yet. Write some with rule_write.")
    known = {ticket.id for ticket in session.tracker.tickets.in_states()}
    length = timedelta(seconds=given.seconds)
    results = await search_with_rules(
        session.stage, session.tracker, rules, length, night=session.night, is_waited_for=True
    )
    session.filed += [each.ticket for each in results if each.ticket and each.ticket.id not in known]
    advice = (
        "Read each broken rule's steps. If the app is right there, write the rule again or drop it: "
        "that withdraws its ticket.\n"
    ) * any(each.ticket for each in results)
    told, page = as_data("\n".join(map(_in_words, results))), as_data((await session.start_over()).text)
    return Answer(f"{told}\n{advice}The app has started over.\n{page}")


def known_rules(session: ExplorerSession) -> list[Rule]:
    own = _projects_rules(session)
    return [*own, *_kept(session).active(beside=own)]


def _kept(session: ExplorerSession) -> KeptRules:
    return KeptRules(session.stage.project, session.tracker)


def _projects_rules(session: ExplorerSession) -> list[Rule]:
    try:
        return load_rules(session.stage.project)
    except UsageError:  # The survey tells the user. No model can mend it.
        return []


def _parsed(session: ExplorerSession, given: Written) -> Rule:
    if any(next(refs_in(step), None) or "ref" in step for step in given.steps):
        raise UsageError("Not kept: a ref is gone tomorrow. Name each target by role, name, text or within.")
    fields = given.model_dump(exclude={"stand_by"}) | {"version": 2, "name": one_line(given.name)}
    try:
        written = FlowFile.model_validate(fields)
        flow = Flow(**{key: getattr(written, key) for key in Flow.model_fields})
        return rule_by_a_model(flow, session.stage.project)
    except ValidationError as error:
        raise UsageError(f"Not kept: {explain(error, fields)}") from error
    except UsageError as error:
        raise UsageError(f"Not kept: {error}") from error


def _require_room(session: ExplorerSession, rule: Rule) -> None:
    kept = _kept(session)
    if any(each.name == rule.name for each in _projects_rules(session)):
        raise UsageError(
            f"Not kept: a rule in {RULES_FOLDER} has that name, and is the user's. Choose another."
        )
    rules = kept.all()
    for same in (rule, *(each for each in rules if each.flow.steps == rule.flow.steps)):
        if (ticket := kept.ticket_of(same)) and ticket.state == "dismissed":
            why = as_data(ticket.reason or "No reason was given.")
            raise UsageError(f"Not kept: this rule was retired as wrong, with ticket {ticket.id}.\n{why}")
    if len(rules) >= MOST_KEPT and not kept.named(rule.name):
        raise UsageError(f"Not kept: there are {MOST_KEPT} rules already. Drop one that says less.")


def _account(trial: RuleTrial) -> str:
    examples = [trial.first("broken"), trial.first("could-not-run")]
    if trial.objection == "never-applies":
        examples.append(trial.first("discarded"))
    told = "\n\n".join(example(*each) for each in examples if each)
    return trial.account + (f"\n{as_data(told)}" if told else "")


def _in_words(result: RuleResult) -> str:
    line = f"{result.tried.result}: {result.tried.rule}. {result.tried.detail}"
    if not result.ticket:
        return line
    finding = result.ticket.finding
    route = "; ".join(map(str, finding.flow.steps[: -finding.rule_steps or None]))
    return f"{line}\n  After: {route}\n  {finding.actual}"


RULE_TOOLS = (
    SessionTool("rule_write", WRITE, Written, _write),
    SessionTool("rule_read", "Show a rule, or list all.", MaybeNamed, _read),
    SessionTool("rule_drop", "Drop a rule that a model wrote.", Named, _drop),
    SessionTool(
        "rule_search",
        "Try all kept rules together for some seconds, in random states, as a night will.",
        Length,
        _search,
    ),
)
