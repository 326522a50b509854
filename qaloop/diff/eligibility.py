"""Whether two commits can be compared at all, and with which one a night compares its own."""

from qaloop.core.nights import Night
from qaloop.core.project import Project
from qaloop.sandbox.workspace import Workspace
from qaloop.tracker.tracker import Tracker


def why_not_comparable(project: Project) -> str | None:
    app = project.config.app
    if not app.start:
        return "qaloop does not start this app (app.start)"
    if app.disposable:
        return "both would write to the same data (app.disposable)"
    return project.why_only_one_copy


def may_compare_unasked(project: Project) -> bool:
    return project.config.survey.sequences is not False and not why_not_comparable(project)


def commit_to_compare_with(workspace: Workspace, tracker: Tracker, night: Night) -> str | None:
    """That of the last night that reached the app, unless tonight's has the same files."""
    source = workspace.source
    if not (source and night.commit and may_compare_unasked(workspace.project)):
        return None
    earlier = tracker.nights.commit_reached_before(night.id)
    if not (earlier and earlier != night.commit and source.git.has(earlier)):
        return None
    return earlier if source.git.tree_of(earlier) != source.git.tree_of(night.commit) else None
