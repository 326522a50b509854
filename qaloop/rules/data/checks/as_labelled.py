"""Two buttons that stand side by side, and are named differently, do not do the very same thing."""

import json
import re
from collections.abc import AsyncIterator

from qaloop.core.steps import AnyStep, ExpectHolds, Read
from qaloop.core.targets import Target
from qaloop.rules.data.editor import Editor
from qaloop.rules.data.entries import in_words
from qaloop.rules.data.protocol import DataCheck, InferredRule
from qaloop.screens.records.forms import Button

MOST_BUTTONS = 4
_TIME = re.compile(r"\d+:\d\d(:\d\d)?")


async def infer(editor: Editor) -> AsyncIterator[InferredRule]:
    if not editor.name:
        return  # Nothing shows that it did its work, and two buttons may well fail alike.
    bar = editor.button and editor.button.bar
    buttons = list(
        {each.name: each for each in editor.form.buttons if each.bar == bar and each.name}.values()
    )
    outcomes: dict[str, Button] = {}
    for button in buttons[:MOST_BUTTONS] if len(buttons) > 1 else ():
        with editor.probe.trying(f'Sending it by "{button.name}"'):
            if (outcome := await _outcome(editor, button)) and (
                twin := outcomes.setdefault(outcome, button)
            ) != button:
                # The shorter name is most likely the plain one, and so the one that is right.
                plain, other = sorted((twin, button), key=lambda each: len(each.name))
                yield await _rule(editor, plain, other)


async def _outcome(editor: Editor, button: Button) -> str:
    """All that can be seen of it: where it leads, and the record afterwards. Empty if it does not save."""
    probe, entries = editor.probe, editor.marking
    answer = await editor.save(entries, editor.sending(button))
    if not answer.has_written or answer.complaints:
        return ""
    pages, sent = [answer.after], probe.steps
    for way in filter(None, vars(editor.ways).values()):
        await probe.visit(sent, editor.way(way, entries))
        pages.append(await probe.look())
    nodes = [node for page in pages for node in page.tree.walk()]
    said = [(node.name, node.value, sorted(set(node.states) - {"focused"})) for node in nodes]
    return _TIME.sub("", str([[page.url for page in pages], said]))


async def _rule(editor: Editor, plain: Button, other: Button) -> InferredRule:
    """Nothing says what the other button should do, so its flow asks only that something differs."""
    probe, entries = editor.probe, editor.marking
    await editor.save(entries, editor.sending(plain))
    targets = {"headings": Target(role="heading")}
    if editor.name and (records := await probe.list_of(text=editor.record_name(entries))):
        targets["mentions"] = records.row_with(editor.record_name(entries))
    seen = {
        name: [" ".join(each.text.split()) for each in await probe.stage.driver.find(target) if each.visible][
            :20
        ]
        for name, target in targets.items()
    }
    differences = (
        f"{name}.map(each, each.text) != {json.dumps(texts, ensure_ascii=False)}"
        for name, texts in seen.items()
    )
    looking: list[AnyStep] = [Read(read=name, target=target) for name, target in targets.items()]
    return InferredRule(
        fault="same-effect",
        title=f"{in_words(other.name)} at {editor.where} does just what {in_words(plain.name)} does",
        expected=f"{in_words(other.name)} does what its name says.",
        actual=f"Both lead to {await probe.stage.driver.location()}, which says the same, "
        f"and both leave the same record.",
        experiment=editor.experiment(
            (*editor.steps_to_fill(entries), editor.sending(other)),
            *looking,
            ExpectHolds(that=" || ".join(differences)),
        ),
        because="They may differ in something that no page shows, such as a mail.",
        is_certain=False,
        cause=plain.name,
    )


check = DataCheck("as-labelled", infer)
