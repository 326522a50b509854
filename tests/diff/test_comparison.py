"""Whole comparisons of tiny apps."""

import pytest

from qaloop.core.errors import CannotRun
from qaloop.core.flow import load_flow
from qaloop.engine.run import run_flow
from tests.proof.steps import click, enter
from tests.support.diffs import compared, flow_file, listed
from tests.support.lists import COMES_LAST, list_page
from tests.support.projects import STATIC, commit, git, make_project, only_walkers
from tests.support.site import HEAD
from tests.support.staging import staged

QUICK = STATIC + only_walkers("script-error")
SEEDED = """[app]
seed = "python3 seed.py {data}"
start = "python3 server.py {port} {data}"
url = "http://127.0.0.1:{port}/"
""" + only_walkers("script-error")
SEED = """import sqlite3, sys, time, uuid
with sqlite3.connect(sys.argv[1] + "/shop.db") as data:
    data.execute("CREATE TABLE items (id, name, made)")
    for name in %r:
        data.execute("INSERT INTO items VALUES (?, ?, ?)", (str(uuid.uuid4()), name, time.time()))
"""
SERVER = """import http.server, random, secrets, sqlite3, sys, time
class Shop(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        items = sqlite3.connect(sys.argv[2] + "/shop.db").execute("SELECT * FROM items").fetchall()
        tags = random.sample(["new", "cheap", "local", "ripe", "rare", "fresh"], 6)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write((open("page.html").read()
            .replace("ROWS", "".join("<tr><td>%s<td>%s<td>%s" % each for each in items))
            .replace("TAGS", "".join(f"<li>{tag}" for tag in tags))
            .replace("NOW", f"{time.time()} on {self.headers['Host']}")
            .replace("TOKEN", secrets.token_hex(8))).encode())
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Shop).serve_forever()
"""
NOISY = f"""{HEAD}<h1>Shop</h1><table>ROWS</table><ul>TAGS</ul><p>Served at NOW</p>
<a href="#TOKEN">Share</a><div class="lucky"></div><button class="old" onclick="oops()">Order</button>
<script>document.querySelector(".lucky").innerText = `No. ${{Math.random()}} at ${{Date.now()}}`</script>"""


def shop(folder, names=("Apple", "Pear")):
    return make_project(folder, {"seed.py": SEED % (names,), "server.py": SERVER, "page.html": NOISY}, SEEDED)


@pytest.mark.long
async def test_a_refactoring_of_an_app_full_of_ids_times_and_chance_shows_nothing(tmp_path):
    root = shop(tmp_path / "shop")
    page = NOISY.replace("<div", "<section").replace("</div>", "</section>").replace('"old"', '"new"')
    page = page.replace("oops()", "renamed()").replace("<script>", "<script>Math.random();")
    commit(
        root,
        {
            "page.html": page,
            "seed.py": "# The sample data.\n" + SEED % (("Apple", "Pear"),),
            "fixtures/unused.json": "[]",
        },
    )

    comparison = await compared(root)

    assert (listed(comparison), comparison.exit_code) == ([], 0)
    assert comparison.moves > 1 and not any("confirm" in note for note in comparison.notes)


async def test_a_seed_that_differs_is_named_and_nothing_is_compared(tmp_path):
    root = shop(tmp_path / "shop")
    commit(root, {"seed.py": SEED % (("Apple", "Plum"),)})
    with pytest.raises(CannotRun, match=r"seed differs.*seed\.py changed.*\(shop\.db: items\.name\)"):
        await compared(root)


def site(brand, save, script):
    links = "".join(f'<a href="/{name}.html">{name}</a> ' for name in ("index", "about", "terms"))
    frame = f"{HEAD}<header>{brand}</header><nav>{links}</nav>"
    buttons = f"""<button onclick="shared()">Help</button><button onclick="print_()">Report</button>
        <button onclick="save()">{save}</button><p role="status"></p><script src="app.js"></script>"""
    pages = {f"{name}.html": f"{frame}<main><h1>{name}</h1></main>" for name in ("about", "terms")}
    return {**pages, "index.html": f"{frame}<main>{buttons}</main>", "app.js": script}


OLD_SCRIPT = """function save() {
  document.querySelector("p").textContent = "Saved";
}
function unused() {
  return 1;
}
"""
NEW_SCRIPT = (
    OLD_SCRIPT.replace("querySelector", "querySelecter").replace("1", "2") + "const print_ = () => 0;\n"
)


@pytest.mark.long
async def test_each_cause_is_one_entry_with_a_flow_that_shows_it(tmp_path):
    root = make_project(tmp_path / "site", site("Acme", "Save", OLD_SCRIPT), QUICK)
    commit(root, site("Zenith", "Store", NEW_SCRIPT))

    comparison = await compared(root)

    assert sorted(listed(comparison)) == [
        ("bug", "The page hits a script error: TypeError: document.querySelecter is not a function"),
        ("change", 'The button "Save" is now "Store"'),
        ("change", 'The text "Acme" is now "Zenith"'),
        ("fixed", "The page hits a script error: ReferenceError: print_ is not defined"),
    ]
    bug, brand = comparison.entries[0], next(each for each in comparison.entries if each.before == "Acme")
    assert bug.steps[1:-1] == ('Click button "Store"',) and 'The text "Saved" is gone' in bug.also
    assert {"/about.html", "/terms.html"} <= set(brand.urls)
    assert all(each.before_picture.read_bytes() != each.after_picture.read_bytes() for each in (bug, brand))
    assert comparison.reach.missed == {"app.js": [5]} and comparison.exit_code == 1
    async with staged(root) as stage:
        flows = [load_flow(each.flow) for each in (bug, brand)]
        assert [(await run_flow(stage, each)).failed for each in flows] == [True, True]
        assert (await run_flow(stage, flows[1], commit=git(root, "rev-parse", "HEAD~"))).passed


@pytest.mark.long
async def test_a_rule_that_only_the_head_breaks_is_a_bug_and_takes_in_what_it_changes(tmp_path):
    rule = {"qa/rules/last.json": flow_file(*COMES_LAST["steps"], name="Last", given=COMES_LAST["given"])}
    root = make_project(tmp_path / "list", {"index.html": list_page(), **rule}, QUICK)
    commit(root, {"index.html": list_page("true")})

    assert listed(await compared(root, searches=True)) == [("bug", "Broken rule: Last")]


TASKS = f"""{HEAD}<label>Title <input></label><button id="add">Add</button><ul></ul>
<p><button id="greet">Greet</button> <span role="status"></span></p>
<p style="position: relative"><button id="send">Send</button>COVER</p>
<script>
add.onclick = () => {{
  const field = document.querySelector("input");
  if (KEEPS) document.querySelector("ul").innerHTML += `<li>${{field.value}}`;
  field.value = "";
}};
greet.onclick = () => (document.querySelector("span").textContent = "WORD");
send.onclick = () => (document.title = "Sent");
</script>"""


def tasks(keeps="true", word="Hello", cover=""):
    return TASKS.replace("KEEPS", keeps).replace("WORD", word).replace("COVER", cover)


@pytest.mark.long
async def test_a_task_that_cannot_be_finished_and_a_flow_that_fails_are_bugs(tmp_path, impatient):
    greeted = {"expect": "text", "target": {"role": "status"}, "equals": "Hello"}
    flows = {
        "qa/flows/add.json": flow_file(enter("Milk"), click("Add")),
        "qa/flows/greet.json": flow_file(click("Greet"), greeted),
    }
    root = make_project(tmp_path / "tasks", {"index.html": tasks(), **flows}, QUICK)
    commit(root, {"index.html": tasks("false", "Hullo", '<i style="position: absolute; inset: 0"></i>')})

    assert sorted(listed(await compared(root))) == [
        ("bug", "A flow fails: greet"),
        ("bug", 'A step can no longer be made, since its control is covered: Click button "Send"'),
        ("bug", 'What is entered no longer shows in the list (after: Click button "Add")'),
    ]


@pytest.mark.long
async def test_a_change_of_looks_is_told_and_one_that_a_walker_objects_to_is_a_bug(tmp_path):
    page = (
        HEAD
        + """<style>h1 { color: %s } @media (prefers-color-scheme: dark) { p { color: %s } }
        body { background: white }</style><h1>Shop</h1><p>Open daily</p>"""
    )
    root = make_project(
        tmp_path / "shop", {"index.html": page % ("black", "black")}, STATIC + only_walkers("contrast")
    )
    commit(root, {"index.html": page % ("navy", "#eee")})

    bug, change = (await compared(root)).entries

    assert bug.kind == "bug" and "Open daily" in bug.title and "dark theme" in bug.title
    assert (change.kind, change.before, change.after) == (
        "change",
        "color rgb(0, 0, 0)",
        "color rgb(0, 0, 128)",
    )


async def test_each_new_page_is_compared_and_an_old_fault_in_its_frame_is_no_bug(tmp_path):
    def page(words):
        return f"{HEAD}<h1>Shop</h1>{words}<script>missing()</script>"

    def linking(*names):
        return page("".join(f'<a href="/{name}.html">{name}</a> ' for name in names))

    fillers = [f"page-{letter}" for letter in "abcde"]  # The new page is the first after a clean start.
    files = {f"{name}.html": page(name) for name in fillers} | {"last.html": page("Fine")}
    root = make_project(tmp_path / "shop", {"index.html": linking(*fillers, "last"), **files}, QUICK)
    broken = page("Fine") + "<script>null.total</script>"
    commit(
        root, {"index.html": linking(*fillers, "new", "last"), "new.html": page("New"), "last.html": broken}
    )

    assert [each.url for each in (await compared(root)).of_kind("bug")] == ["/last.html"]


async def test_a_control_that_tab_no_longer_reaches_is_a_change(tmp_path):
    page = HEAD + '<h1>Shop</h1><a href="#top" %s>Top</a>'
    root = make_project(tmp_path / "shop", {"index.html": page % ""}, QUICK)
    commit(root, {"index.html": page % 'tabindex="-1"'})
    [(kind, title)] = listed(await compared(root))
    assert kind == "change"
    assert title.startswith('The link "Top" is skipped by Tab')
