"""A new or renamed record's own link opens it. The login still works after the user's settings are saved."""

from collections.abc import AsyncIterator

from qaloop.core import steps
from qaloop.core.targets import Target
from qaloop.rules.data.editor import Editor, form_holding
from qaloop.rules.data.entries import Entries, in_words
from qaloop.rules.data.probe import Steps, loading
from qaloop.rules.data.protocol import DataCheck, Experiment, InferredRule
from qaloop.screens.words import leaves

ENDINGS = ("/b", "?c#d%")
"""Of a name: what an address must escape."""


async def infer(editor: Editor) -> AsyncIterator[InferredRule]:
    # A way that only opens a fixed address does not depend on the name.
    ways = [
        way for way in (editor.ways.page, editor.ways.form) if way and not isinstance(way[-1], steps.Goto)
    ]
    for ending in ENDINGS if ways else ():
        with editor.probe.trying(f'Opening a record with "{ending}" in its name'):
            if rule := await _with_an_odd_name(editor, ways[0], ending):
                yield rule
                break
    with editor.probe.trying("Logging in again"):
        if rule := await _logging_in_again(editor):
            yield rule


async def _with_an_odd_name(editor: Editor, way: Steps, ending: str) -> InferredRule | None:
    assert editor.name
    probe, mark = editor.probe, editor.mark_of(editor.name)
    entries: Entries = {editor.name: mark + ending}
    if await editor.save_most(entries) != entries:
        return None
    await probe.visit(editor.steps_to_save(entries), editor.way(way, entries))
    page, form = await probe.look(), form_holding(await probe.forms(), editor.name, mark)
    if not probe.stage.error_page and (form or page.shows(mark)):
        return None
    opened: steps.PlainExpectation = steps.ExpectVisible(target=Target(text=mark))
    if way == editor.ways.form:
        opened = steps.ExpectValue(target=editor.name.target, matches=f"(?i){mark}")
    elif page.shows(mark):  # The error page repeats the address.
        opened = steps.ExpectHidden(target=Target(text=page.texts[0]))

    def opening(entries: Entries) -> Experiment:
        return editor.experiment(editor.steps_to_save(entries), *editor.way(way, entries), opened)

    return InferredRule(
        fault="own-link",
        title=f"A record whose {editor.name} holds {in_words(ending[0])} cannot be opened",
        expected="Its own link opens it, or else the form refuses that name.",
        actual=f"{in_words(mark + ending)} was saved. Its link leads to {page.url}, "
        f"which says {in_words(' '.join(page.texts)[:100])}.",
        experiment=opening(entries),
        controls=[opening(editor.marking)],
        because="With a plain name, the same link opens it.",
    )


async def _logging_in_again(editor: Editor) -> InferredRule | None:
    """For a form that may be the user's own. No name or address by which they may log in is changed."""
    probe, login = editor.probe, editor.probe.stage.project.login()
    has_a_password = any(each.kind == "secret" for each in editor.form.fields)
    if not login or login.given or editor.creates or (editor.ways.listing and not has_a_password):
        return None
    harmless = [
        each
        for each in editor.usable
        if editor.shape_of(each) == "words" and (each.is_long or not each.value)
    ]
    entries, home = editor.plain_values(harmless[:1]), loading(probe.stage.home.url)
    await probe.go((*editor.route, *home))
    if not (
        way_out := next(
            (each for each in (await probe.look()).controls if leaves(each.name, each.node.url)), None
        )
    ):
        await probe.go(editor.route)
        home = loading(editor.url)
        way_out = next(
            (each for each in (await probe.look()).controls if leaves(each.name, each.node.url)), None
        )
    if not way_out:
        return None
    actions = [step for step in login.steps if isinstance(step, steps.Action)]
    actions = actions if isinstance(actions[0], steps.Goto) else [probe.stage.home, *actions]
    last = login.steps[-1]
    is_in = (
        last
        if isinstance(last, steps.Expectation)
        else steps.ExpectHidden(target=Target(css="input[type=password]"))
    )
    again = (*home, await probe.click_on(way_out), *actions, is_in)
    return InferredRule(
        fault="locked-out",
        category="data",
        title=f"Saving the form at {editor.where} locks the user out",
        expected="The same login works as before.",
        actual="The password was not touched. After saving and logging out, the login fails.",
        experiment=editor.experiment(editor.steps_to_save(entries), *again),
        controls=[editor.experiment(editor.route, *again)],
        because="Without saving, the same login works.",
        severity="critical",
    )


check = DataCheck("linked", infer)
