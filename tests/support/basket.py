"""A one-page app with a bug that takes understanding, and a dialog with one that a walker sees."""

import re

from tests.support.projects import STATIC, make_project
from tests.support.site import HEAD

PAGE = (
    HEAD
    + """<h1>Basket</h1><p>0 items</p><ul></ul>
<label>Item <input></label> <button onclick="add()">Add</button>
<button onclick="document.querySelector('dialog').showModal()">Help</button>
<dialog aria-label="Help"><h2>Help</h2><button style="width: 40px; height: 40px"></button></dialog>
<script>
function add() {
  const list = document.querySelector("ul");
  const row = list.appendChild(document.createElement("li"));
  row.textContent = document.querySelector("input").value || "Milk";
  document.querySelector("p").textContent = `${list.children.length * 2} items`;
}
</script>"""
)
RULE = "The count is the number of items in the basket."
REQUIREMENTS = f"# Basket\n\n1. {RULE}\n2. An item without a name is called Milk.\n"
TITLE = "The count is doubled"


def make_basket(folder, config=""):
    files = {"index.html": PAGE, "docs/requirements.md": REQUIREMENTS}
    return make_project(folder, files, f'{STATIC}\n[fix]\nrequirements = "docs/requirements.md"\n{config}')


def ref_of(line, seen):
    return re.findall(re.escape(line) + r".*?\[ref=(\w+)\]", seen)[-1]


def click(name):
    return {"do": "click", "target": {"role": "button", "name": name}}


def bug(**changes):
    """True of the page after one click on Add."""
    expectation = {"expect": "text", "target": {"role": "paragraph"}, "matches": "^1 item"}
    told = {"title": TITLE, "expected": "1 item", "actual": "2 items", "severity": "major"}
    return told | {"expectation": expectation} | changes
