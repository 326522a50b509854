"""A ticket as a test for Playwright's own runner, which fails until the bug is fixed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from qaloop.core import steps
from qaloop.core.errors import UsageError
from qaloop.core.flow import Flow
from qaloop.core.plugins import plugin_names
from qaloop.core.tickets import Ticket
from qaloop.core.users import FIRST, VISITOR
from qaloop.reports.exports.playwright_steps import (
    NoPlaywrightEqual,
    action_code,
    expectation_code,
    js,
    locator,
)
from qaloop.reports.pages import render_page
from qaloop.walkers.failed_request import NAME as FAILED_REQUEST
from qaloop.walkers.failed_request import request_in
from qaloop.walkers.in_page import LOOK, SHARED, PageCheck
from qaloop.walkers.registry import walker_named

SIGNAL_LISTS = {"script-error": "scriptErrors", "failed-request": "failedRequests"}
"""The walkers that judge what the browser reports, and the list in which the test gathers that."""


@dataclass(frozen=True)
class PlaywrightTest:
    files: dict[str, str]
    """By name, the test first."""
    needs_qaloop_for: str = ""
    """What Playwright alone cannot do. The test then has `qaloop replay` run the flow."""


def playwright_test(
    ticket: Ticket, login: Flow | None, by_replay: bool = False, logins: Mapping[str, Flow] | None = None
) -> PlaywrightTest:
    """`logins` are those of the other users, by name."""
    flow, name = ticket.finding.flow, f"ticket-{ticket.id}"
    if not ticket.finding.expectation:
        raise UsageError(f"Ticket {ticket.id} is an opinion: it has no expectation that a test could check.")
    named = dict.fromkeys(step.user for step in flow.steps if isinstance(step, steps.As))
    known = {VISITOR: None, FIRST: login, **(logins or {})}
    others = {user: known[user] for user in named if user in known}
    firsts = [user for user, own in others.items() if (own and own.steps) == (login and login.steps)]
    values = {"js": js, "name": name, "title": ticket.title, "condition": flow.condition}
    try:
        if by_replay or flow.condition.hardship:
            raise NoPlaywrightEqual(flow.condition.hardship or "--replay")
        if unknown := [user for user in named if user not in known]:
            raise NoPlaywrightEqual(f"the user {unknown[0]}")
        code = {
            "login": [*_statements(login)] if login else [],
            "steps": [*_statements(flow)],
            "firsts": firsts,
            "others": {
                user: [*_statements(own)] if own else [] for user, own in others.items() if user not in firsts
            },
        }
    except NoPlaywrightEqual as why:
        spec = render_page("playwright/replay.spec.js", **values)
        return PlaywrightTest({f"{name}.spec.js": spec, f"{name}.json": flow.to_json()}, str(why))
    walkers = (
        step
        for each in (login, *others.values(), flow)
        for step in (each.steps if each else ())
        if isinstance(step, steps.ExpectWalker)
    )
    checks = [check for step in walkers if (check := _page_check(step.walker))]
    files = {
        f"{name}.spec.js": render_page("playwright/ticket.spec.js", **values, **code, walks=bool(checks))
    }
    return PlaywrightTest(files | ({f"{name}.walker.js": _bundle(checks)} if checks else {}))


def _statements(flow: Flow) -> Iterator[str]:
    condition = flow.condition
    if not (flow.steps and isinstance(flow.steps[0], steps.Goto)):
        yield 'await page.goto("");'
    for step in flow.steps:
        if isinstance(step, steps.Read | steps.Assume | steps.Template):
            raise NoPlaywrightEqual(str(step))
        if isinstance(step, steps.ExpectWalker):
            yield _walker_code(step)
        elif isinstance(step, steps.Expectation):
            yield expectation_code(step)
        else:
            condition = step.applied_to(condition) if isinstance(step, steps.ChangeCondition) else condition
            if isinstance(step, steps.Gesture) and (
                step.dialog == "dismiss" or step.answer is not None or step.network
            ):
                raise NoPlaywrightEqual(str(step))
            yield action_code(step, condition)
            yield "await settled();"


def _walker_code(step: steps.ExpectWalker) -> str:
    if signals := SIGNAL_LISTS.get(step.walker):
        fault = request_in(step.fault or "") if step.walker == FAILED_REQUEST else step.fault or ""
        return f"expect({signals}.filter(isLike({js(fault)}))).toEqual([]);"
    if not (check := _page_check(step.walker)):
        raise NoPlaywrightEqual(f"the {step.walker} walker")
    where = f"{locator(step.target)}.first()" if step.target else 'page.locator("html")'
    asked = js({"check": check.script.stem, "kind": step.fault, "isAnywhere": not step.target})
    return f"expect(await {where}.evaluate((element) => qaloopFaults(element, {asked}))).toEqual([]);"


def _page_check(name: str) -> PageCheck | None:
    walk = walker_named(name).walk if name in plugin_names("walker") else None
    return walk if isinstance(walk, PageCheck) else None


def _bundle(checks: list[PageCheck]) -> str:
    paths = dict.fromkeys([*SHARED, *(path for check in checks for path in (*check.needs, check.script))])
    scripts = [path.read_text(encoding="utf-8") for path in paths]
    return render_page("playwright/walker.js", js=js, scripts=scripts, look=LOOK.read_text(encoding="utf-8"))
