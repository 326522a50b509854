"""Tests every tool of one page, with a model's cases too if there is one, and files what breaks."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from pydantic import Field

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import ActionError, ModelError, WriteBlocked
from qaloop.core.events import Emit, Notice
from qaloop.core.flow import Flow
from qaloop.core.project import Project
from qaloop.core.prompts import as_data, render_prompt
from qaloop.core.record import Record, now
from qaloop.core.steps import Goto
from qaloop.core.tickets import Ticket
from qaloop.core.tools import Answer, Tool
from qaloop.drivers.capabilities import require
from qaloop.engine.check_pages import start_at
from qaloop.engine.findings import finding_of
from qaloop.engine.stage import open_stage
from qaloop.proof.filing import Filer
from qaloop.sandbox.workspace import open_workspace
from qaloop.tracker.tracker import Tracker
from qaloop.walkers.contracts.case_runner import CaseResult, CaseRunner, faults_among
from qaloop.walkers.contracts.cases import ToolCase, cases_for, proposed_case
from qaloop.walkers.contracts.input_schema import InputSchema
from qaloop.walkers.contracts.tools import PageTool, tools_of
from qaloop.walkers.contracts.walker import may_call, walker, why_left_out

if TYPE_CHECKING:
    from qaloop.rounds.model_runner import ModelRunner

MOST_PROPOSED = 10
TIME_LIMIT = timedelta(minutes=2)


class _CasesArguments(Record):
    cases: list[dict[str, Any]] = Field(min_length=1, description="Each is one input for the tool.")


@dataclass
class ContractResults:
    tried: list[CaseResult] = field(default_factory=list)
    untested: list[PageTool] = field(default_factory=list)
    tickets: list[Ticket] = field(default_factory=list)


async def try_contracts(
    project: Project, page: str | None, emit: Emit, on_case: Callable[[CaseResult], None]
) -> ContractResults:
    tested, model = ContractResults(), _model_runner(project, emit)

    def note(tried: CaseResult) -> None:
        tested.tried.append(tried)
        on_case(tried)

    with open_workspace(project) as workspace:
        async with open_stage(workspace, emit) as stage:
            route = Flow(steps=(opening := Goto(url=page) if page else stage.home,))
            await start_at(stage, opening)
            require(stage.driver.capabilities, "Testing contracts", "dom")
            url, runner = await stage.driver.location(), CaseRunner(stage.screen(route), note)
            for tool in await tools_of(stage.driver, is_patient=True):
                try:
                    if not may_call(stage.driver, tool):
                        raise WriteBlocked(
                            "it may write. Pass --allow-writes if this app's data is disposable"
                        )
                    input_schema = InputSchema(tool.schema, bool(tool.form))
                    proposed = await _proposed(model, project, tool, input_schema, emit) if model else []
                    await runner.run(tool, [*cases_for(input_schema, bool(tool.form)), *proposed])
                except (ActionError, WriteBlocked) as error:
                    tested.untested.append(tool)
                    emit(Notice(text=why_left_out(tool, error)))
            faults = faults_among(tested.tried, url)
            if findings := [finding_of(walker, fault, url, route, (DESKTOP,)) for fault in faults]:
                filings = await Filer(stage, Tracker(project), None).file(findings)
                tested.tickets = [each.ticket for each in filings if each.ticket]
    return tested


def _model_runner(project: Project, emit: Emit) -> "ModelRunner | None":
    if project.config.model.backend == "none":
        return None
    from qaloop.rounds.model_runner import ModelRunner  # Takes a second, which most runs need not pay.

    return ModelRunner(project, emit, project.config.model.budget_usd)


async def _proposed(
    model: "ModelRunner", project: Project, tool: PageTool, input_schema: InputSchema, emit: Emit
) -> list[ToolCase]:
    """The model proposes inputs. Which of them are valid is not for it to say."""
    inputs: list[dict[str, Any]] = []

    async def on_cases(given: _CasesArguments) -> Answer:
        inputs.extend(given.cases[:MOST_PROPOSED])
        return Answer("Thank you.", ends_round=True)

    described = {"name": tool.name, "description": tool.description, "schema": tool.schema}
    try:
        why = (
            await model.run(
                system=render_prompt("contract_cases", project.given),
                prompt=as_data(json.dumps(described, ensure_ascii=False)),
                tools=[Tool("give_cases", "Hands in the inputs.", _CasesArguments, on_cases)],
                deadline=now() + TIME_LIMIT,
            )
        ).reason
    except ModelError as error:
        emit(Notice(text=f"The model gave no cases for {tool}, so it gets the rule-made ones. {error}"))
        return []
    if not inputs:
        emit(
            Notice(text=f"The model gave no usable cases for {tool} ({why}), so it gets the rule-made ones.")
        )
    if tool.form:  # A form cannot send a field that it lacks.
        inputs = [
            {key: each[key] for key in each.keys() & tool.schema["properties"].keys()} for each in inputs
        ]
        inputs = [
            {
                key: _as_sent(value, tool.schema["properties"][key])
                for key, value in each.items()
                if value not in ("", None)
            }
            for each in inputs
        ]
    return [proposed_case(input_schema, each) for each in inputs]


def _as_sent(value: Any, schema: dict[str, Any]) -> Any:
    """To a form, 3 and "3" are the same."""
    if schema.get("type") in ("integer", "number") and isinstance(value, str):
        return json.loads(value) if re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", value) else value
    is_text = schema.get("type") == "string" or "enum" in schema
    return str(value) if is_text and type(value) in (int, float) else value
