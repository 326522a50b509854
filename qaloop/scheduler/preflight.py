"""Checks before a night: config errors, which rounds can run, and notices for the user."""

from qaloop.core.errors import UsageError
from qaloop.core.nights import RoundKind
from qaloop.core.personas import all_personas, load_persona
from qaloop.core.plugins import require_plugin
from qaloop.core.text import counted
from qaloop.core.users import FIRST
from qaloop.reports.exports.message import recipients_of
from qaloop.rules.requirements import read_requirements
from qaloop.sandbox.containment.level import find_containment
from qaloop.sandbox.workspace import Workspace
from qaloop.scheduler.plan import Plan

NO_MODEL = "No model is configured (model.backend), so nothing is explored by a persona or fixed."


def require_usable(workspace: Workspace, plan: Plan) -> None:
    """Raises for mistakes in the config now, and not in the middle of the night."""
    project = workspace.project
    require_plugin("driver", project.config.app.driver)
    project.logins()
    project.switches()
    recipients_of(project)
    for name in plan.personas:
        project.require_user(load_persona(name, project.given).user or FIRST)
    if project.config.model.backend != "none" and (plan.wants("explore") or plan.wants("fix")):
        from qaloop.agents.protocol import load_backend

        for persona in all_personas(project.given):
            project.require_user(persona.user or FIRST)
        load_backend(project.config.model)
    unavailable = unavailable_rounds(workspace)
    if plan.only and all(kind in unavailable for kind in plan.only):
        raise UsageError(unavailable[plan.only[0]])


def unavailable_rounds(workspace: Workspace) -> dict[RoundKind, str]:
    """The kinds of round that cannot run, each with its reason."""
    config = workspace.project.config
    if config.model.backend == "none":
        return {"explore": NO_MODEL, "fix": NO_MODEL}
    if not config.app.start:
        return {"fix": "Nothing is fixed, since qaloop did not start this app and cannot build it anew."}
    if not workspace.source:
        return {"fix": "Nothing is fixed, since the project has no git commit to build on."}
    if not config.fix.gate:
        return {"fix": "Nothing is fixed, since no gate is configured (fix.gate)."}
    return {}


def jobs_for(workspace: Workspace, plan: Plan) -> int:
    return 1 if workspace.project.why_only_one_copy else plan.jobs


def notices_for(workspace: Workspace, plan: Plan) -> list[str]:
    project, source = workspace.project, workspace.source
    notices = list(
        dict.fromkeys(why for kind, why in unavailable_rounds(workspace).items() if plan.wants(kind))
    )
    if not project.config.app.start:
        if not project.allow_writes:
            notices.append("qaloop did not start this app, so requests that write are blocked.")
    elif not source:
        notices.append("The project has no git commit, so a copy of its folder is tested.")
    elif changes := source.uncommitted():
        shown = ", ".join(changes[:3]) + (", …" if len(changes) > 3 else "")
        notices.append(
            f"The night tests commit {source.base_commit[:10]}, without your "
            f"{counted(len(changes), 'uncommitted change')} ({shown})."
        )
    if project.config.app.start:
        notices.append(str(find_containment(project.config)))
    if project.config.model.backend != "none" and (plan.wants("explore") or plan.wants("fix")):
        notices += read_requirements(workspace).problems
    if plan.jobs > 1 and (why := project.why_only_one_copy):
        notices.append(f"Rounds run one at a time, whatever --jobs says: {why}.")
    return notices
