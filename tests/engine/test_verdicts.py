"""What `qaloop replay` says where a pass or a failure would be a guess."""

import json

import pytest

from tests.proof.steps import click, goto, hidden, visible
from tests.support.command_line import qaloop
from tests.support.site import HEAD, Site

pytestmark = pytest.mark.xdist_group("verdicts")

ANALYTICS = '<script src="https://stats.example.test/count.js"></script>'
PAGES = {
    "own-error": ANALYTICS + "<h1>Basket</h1><script>let basket; basket.total</script>",
    "dead": ANALYTICS + "<h1>Basket</h1><button>Save</button>",
    "spinner": ANALYTICS + '<h1>Basket</h1><div role="progressbar" aria-label="Loading">Loading…</div>',
    "leak": ANALYTICS + "<h1>Basket</h1><p>Total: $NaN</p>",
    "missing-global": ANALYTICS + "<h1>Basket</h1><script>stats.count()</script>",
    "missing-member": ANALYTICS + "<h1>Basket</h1><script>window.stats.count()</script>",
    "loader": """<h1>Basket</h1><script>new Promise((_, onerror) => document.head.append(
        Object.assign(document.createElement("script"), { src: "https://stats.example.test/a.js", onerror })))
        </script>""",
    "by-hand": ANALYTICS + '<h1>Basket</h1><script>throw new Error("Stats is too old")</script>',
    "widget": ANALYTICS
    + '<h1>Basket</h1><div id="w"></div><script>document.querySelector("#w b").id</script>',
    "brackets": ANALYTICS + '<h1>Basket</h1><script>window["layer"].push(1)</script>',
    "own-null": ANALYTICS + '<h1>Basket</h1><script>document.querySelector("#total").id</script>',
    "own-throw": ANALYTICS + '<h1>Basket</h1><script>throw new Error("The total is wrong")</script>',
    "minified": "<h1>Basket</h1><script>const t = 1; t()</script>",
    "to-broken": '<h1>Basket</h1><a href="/broken">Orders</a>',
}


def walker(name):
    return {"expect": "walker", "walker": name}


EXPLAINED = ("missing-global", "missing-member", "loader", "by-hand", "widget", "brackets")
FLOWS = {
    "script-error": [goto("/own-error"), walker("script-error")],
    "dead-control": [goto("/dead"), walker("dead-control")],
    "endless-spinner": [goto("/spinner"), walker("endless-spinner")],
    "leaked-value": [goto("/leak"), walker("leaked-value")],
    **{name: [goto(f"/{name}"), walker("script-error")] for name in (*EXPLAINED, "own-null", "own-throw")},
    "minified": [goto("/minified"), walker("script-error") | {"fault": "TypeError: e is not a function"}],
    "walker-on-500": [goto("/broken"), walker("leaked-value")],
    "hidden-on-500": [goto("/broken"), hidden("NaN")],
    "click-to-500": [goto("/to-broken"), click("Orders", "link"), hidden("NaN")],
    "only-opens-500": [goto("/broken")],
    "walker-on-404": [goto("/gone"), walker("leaked-value")],
    "secret-on-404": [goto("/gone"), hidden("Salary")],
    "about-the-500": [goto("/broken"), visible("Sorry")],
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verdicts")
    for name, steps in FLOWS.items():
        (folder / f"{name}.json").write_text(json.dumps({"name": name, "steps": steps}))
    with Site() as site:
        site.pages |= {f"/{name}": HEAD + page for name, page in PAGES.items()}
        site.pages["/broken"] = lambda _: (500, HEAD + "<h1>Sorry</h1>")
        ran = qaloop(folder, "replay", ".", "--url", site.url, "--json")
    return {each["name"]: each for each in ran.json}


@pytest.mark.parametrize(
    "name", ["script-error", "dead-control", "endless-spinner", "leaked-value", "own-null", "own-throw"]
)
def test_a_blocked_analytics_script_hides_no_fault_of_the_page(results, name):
    assert results[name]["result"] == "failed"


@pytest.mark.parametrize("name", EXPLAINED)
def test_an_error_that_a_blocked_script_may_explain_names_the_origin_to_allow(results, name):
    assert (results[name]["result"], results[name].get("reason")) == ("could-not-run", "cannot-tell")
    assert '"https://stats.example.test" to app.origins' in results[name]["observed"]


@pytest.mark.parametrize(
    "name", ["walker-on-500", "hidden-on-500", "click-to-500", "only-opens-500", "walker-on-404"]
)
def test_nothing_passes_merely_because_an_error_page_is_empty(results, name):
    assert (results[name]["result"], results[name].get("reason")) == ("could-not-run", "error-page")


@pytest.mark.parametrize("name", ["secret-on-404", "about-the-500"])
def test_a_flow_may_be_about_an_error_page(results, name):
    assert results[name]["result"] == "passed"


def test_an_error_is_the_same_one_after_a_minifier_has_renamed_its_variable(results):
    assert results["minified"]["result"] == "failed"
