"""Runs the project's own flows in `qa/flows/`, and files those that fail."""

from collections.abc import Iterator
from pathlib import Path

from qaloop.core.errors import UsageError
from qaloop.core.events import Emit, Notice, Progress
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.project import FLOWS_FOLDER, Project
from qaloop.core.steps import Expectation, ExpectWalker
from qaloop.core.text import one_line
from qaloop.engine.flow_files import is_other_data, json_files_in, load_checked
from qaloop.engine.run import run_flow
from qaloop.engine.stage import Stage
from qaloop.engine.trace import Trace
from qaloop.proof.filing import Filer
from qaloop.proof.flow_findings import finding_of_flow
from qaloop.rules.rule import with_files_from_project


def flows_of(project: Project, emit: Emit) -> Iterator[tuple[Path, Flow]]:
    """Each with its path in the project. A mistake in one is told, and does not stop the rest."""
    folder = project.given / FLOWS_FOLDER
    for path in json_files_in(folder) if folder.is_dir() else ():
        try:
            if not is_other_data(path):
                flow = with_files_from_project(load_checked(path, project), path.parent, project)
                yield path.relative_to(project.given), flow
        except UsageError as error:
            emit(Notice(text=f"A flow was not run. {str(error).replace(f'{project.given}/', '')}"))


async def run_project_flow(stage: Stage, filer: Filer, path: Path, flow: Flow) -> None:
    stage.emit(Progress(doing=f"running {path}"))
    trace = await run_flow(stage, flow)
    if trace.passed:
        return
    last = flow.steps[(trace.verdict.step or 1) - 1]
    if not (trace.failed and isinstance(last, Expectation)):
        # A step that cannot be made is as likely the flow's age as the app's fault.
        stage.emit(Notice(text=f"{path} could not be followed: {one_line(trace.explanation, 300)}"))
    elif isinstance(last, ExpectWalker):  # Its walker files it, under the fingerprint that it knows it by.
        stage.emit(Notice(text=f"{path} fails: {one_line(trace.explanation, 300)}"))
    else:
        await filer.file([finding_of_trace(path, trace)], is_shrunk=True)


def finding_of_trace(path: Path, trace: Trace) -> Finding:
    flow = trace.flow.model_copy(update={"steps": trace.flow.steps[: trace.verdict.step]})
    return finding_of_flow(
        flow,
        title=f"A flow fails: {flow.name}",
        expected=f"{flow.steps[-1]}.",
        actual=f"{trace.verdict.observed}.",
        url=trace.url,
        backing=f"The project's flow {path}.",
    )
