"""Compares two commits when a user or an agent asks, outside any night."""

from datetime import timedelta
from pathlib import Path

from pydantic import Field

from qaloop.core.diffs import Comparison
from qaloop.core.events import Emit, Notice
from qaloop.core.project import Project
from qaloop.core.record import Record
from qaloop.core.text import counted
from qaloop.core.tools import Answer, Tool
from qaloop.diff.commits import find_commits
from qaloop.diff.comparison import Options, compare
from qaloop.diff.saving import folder_for
from qaloop.reports.diff_page import diff_page
from qaloop.reports.diff_text import diff_text
from qaloop.reports.pages import write_whole
from qaloop.rules.rule import load_rules
from qaloop.sandbox.workspace import open_workspace

USUAL_LENGTH = timedelta(minutes=5)


async def diff_commits(
    project: Project, base: str, head: str | None, length: timedelta | None, seed: int | None, emit: Emit
) -> tuple[Comparison, Path]:
    """Also gives the page's path.

    Without `head`, it is the checkout's files as they are. Without `length`, it ends once it has judged.
    """
    with open_workspace(project) as workspace, find_commits(workspace, base, head) as commits:
        if head == "HEAD" and (left_out := commits.source.uncommitted()):
            files = counted(len(left_out), "file")
            emit(Notice(text=f"Uncommitted work in {files} is left out. --uncommitted takes it in."))
        folder = folder_for(project, f"{commits.base[:10]}-{commits.head[:10] if head else 'uncommitted'}")
        rules = load_rules(workspace.project)
        options = Options(
            length or USUAL_LENGTH,
            folder,
            not length,
            seed,
            rules,
            project.config.survey.patience,
            keeps_corpus=True,
        )
        comparison = await compare(workspace, commits, options, emit)
    return comparison, write_whole(folder / "index.html", diff_page(comparison, project.root))


class DiffArguments(Record):
    base: str = "HEAD"
    head: str | None = Field(None, description="A commit. Leave it out for the files as they are now.")
    seconds: int | None = Field(None, ge=1, le=3600)


def diff_tool(project: Project, emit: Emit) -> Tool:
    async def run(given: DiffArguments) -> Answer:
        length = timedelta(seconds=given.seconds) if given.seconds else None
        comparison, page = await diff_commits(project, given.base, given.head, length, None, emit)
        picture = next((each.after_picture for each in comparison.entries if each.after_picture), None)
        return Answer(
            f"{diff_text(comparison, with_steps=True)}\n{page}", picture.read_bytes() if picture else None
        )

    return Tool(
        "diff", "What a change breaks: runs the app before and after it. Takes minutes.", DiffArguments, run
    )
