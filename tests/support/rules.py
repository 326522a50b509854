"""A list that misplaces its third item, and rules about it."""

import json

from qaloop.core.flow import Flow
from qaloop.rules.rule import Rule
from qaloop.tracker.tracker import Tracker
from tests.support.projects import write_files
from tests.support.sequences import one_page
from tests.support.tickets import file_ticket

PAGE = """<form onsubmit="add(this.item.value); this.reset(); return false">
  <input name="item" aria-label="Item"></form>
  <ul id="list"></ul><p role="status" id="count">0</p>
  <script>const add = (text) => {
    if (!text.trim()) return
    const item = Object.assign(document.createElement("li"), { textContent: text })
    list.children.length === 2 ? list.prepend(item) : list.append(item)
    count.textContent = list.children.length
  }</script>"""
FIELD, ITEMS = {"role": "textbox", "name": "Item"}, {"role": "listitem"}
LAST = {
    "name": "A new item comes last",
    "given": {"title": {"type": "string", "pattern": "^[a-z]{1,8}$"}},
    "steps": [
        {"read": "before", "target": ITEMS},
        {"do": "type", "target": FIELD, "text": "${title}"},
        {"do": "press", "key": "Enter"},
        {"read": "after", "target": ITEMS},
        {"expect": "holds", "that": "after.map(i, i.text) == before.map(i, i.text) + [title]"},
    ],
}
COUNT = {
    "name": "The count is right",
    "steps": [
        {"read": "items", "target": ITEMS},
        {"read": "count", "target": {"role": "status"}},
        {"expect": "holds", "that": "number(count[0].text) == double(size(items))"},
    ],
}
NEVER = {
    "name": "A dialog has a title",
    "steps": [
        {"assume": "visible", "target": {"role": "dialog"}},
        {"expect": "visible", "target": {"role": "heading"}},
    ],
}
OUTGROWN = {
    "name": "Clearing empties the list",
    "steps": [
        {"do": "click", "target": {"role": "button", "name": "Clear"}},
        {"expect": "count", "target": ITEMS, "equals": 0},
    ],
}


def with_rules(folder, *rules, config="", **files):
    written = {
        f"qa/rules/{number}.json": json.dumps({"version": 2} | rule) for number, rule in enumerate(rules)
    }
    return one_page(folder, PAGE, config, written | files)


def keep(root, *rules):
    """As if a model had written them."""
    written = {f".qaloop/rules/{rule['name']}.json": json.dumps({"version": 2} | rule) for rule in rules}
    write_files(root, written | {".qaloop/.gitignore": "*\n"})


def file_break_of(project, rule):
    """The ticket that a model's rule gives, with no replays."""
    broken = Rule(Flow.model_validate({"version": 2} | rule))
    facts = {"walker": None, "fingerprint": broken.fingerprint, "rule": broken.flow}
    return file_ticket(Tracker(project), f"Broken rule: {broken.name}", **facts)
