"""A list app whose bugs a test can choose, and rules about it."""

import json

from tests.proof.steps import click, enter
from tests.support.site import HEAD

PAGE = """<h1>List</h1><label>Title <input></label><button onclick="add()">Add</button>
<button onclick="pinned = true">Pin</button><button>Help</button><ul></ul><p role="status">0 items</p>
<script>
let pinned = false;
function add() {
  const [list, title] = [document.querySelector("ul"), document.querySelector("input").value];
  const row = Object.assign(document.createElement("li"), { textContent: title });
  setTimeout(() => {
    %s ? list.prepend(row) : list.append(row);
    document.querySelector("p").textContent = `${list.children.length} items`;
  }, %d);
}
</script>"""
ITEMS = {"role": "listitem"}
COMES_LAST = {
    "version": 2,
    "name": "A new item comes last",
    "because": "New items are added at the end.",
    "given": {"title": {"type": "string", "pattern": "^[a-z]{1,20}$"}},
    "steps": [
        {"assume": "visible", "target": {"role": "textbox", "name": "Title"}},
        {"read": "before", "target": ITEMS},
        enter("${title}"),
        click("Add"),
        {"read": "after", "target": ITEMS},
        {"expect": "holds", "that": "after.map(i, i.text) == before.map(i, i.text) + [title]"},
    ],
}


def list_page(comes_first="false", delay_ms=0):
    """`comes_first` is JavaScript: when a new item wrongly goes to the top."""
    return HEAD + PAGE % (comes_first, delay_ms)


def holds(that):
    return {"expect": "holds", "that": that}


def read(name, **target):
    return {"read": name, "target": target}


def write_flow(path, *steps, **head):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"version": 2, "steps": steps, **head}))
    return path
