"""Running data checks on one screen, with no survey around them."""

from contextlib import asynccontextmanager
from pathlib import Path

from qaloop.core.project import find_project
from qaloop.engine.navigator import Navigator
from qaloop.engine.stage import open_stage
from qaloop.rules.data.browsing import Lister
from qaloop.rules.data.checks import OF_FORMS, OF_LISTS
from qaloop.rules.data.judging import judge
from qaloop.rules.data.learning import learn, may_keep_records
from qaloop.rules.data.probe import Probe
from qaloop.sandbox.workspace import open_workspace
from tests.support.projects import commit, make_project
from tests.support.site import HEAD

CLUB = Path(__file__).parents[1] / "rules" / "data" / "club"
LOGIN = """{"steps": [{"do": "goto", "url": "/login"},
  {"do": "type", "target": {"css": "[name=password]"}, "text": "pw"}, {"do": "press", "key": "Enter"},
  {"expect": "visible", "target": {"role": "heading", "name": "Club"}}]}"""


def club(folder, ways, config="", home="/members"):
    """Its last commit has those ways. Gives an earlier one, that has none of the faults."""
    files = {each.name: each.read_text() for each in CLUB.iterdir() if each.is_file()} | {"login.json": LOGIN}
    app = f"""[app]
start = "WAYS=$(cat ways) python3 server.py {{port}}"
url = "http://127.0.0.1:{{port}}{home}"
{'login = "login.json"' * ("login" in ways)}
"""
    make_project(
        folder,
        {**files, "ways": " ".join({"polish", "login", "random-ids"} & set(ways.split()))},
        app + config,
    )
    sound = commit(folder, {"version": "1"})
    commit(folder, {"ways": ways, "version": "2"})
    return sound


def chores(way):
    """A page with a list of three, which behaves in that way."""
    return f'{HEAD}<script>const WAY = "{way}"</script>' + CLUB.with_name("chores.html").read_text()


@asynccontextmanager
async def staged(folder):
    with open_workspace(find_project(folder)) as workspace:
        async with open_stage(workspace, lambda event: None) as stage:
            yield stage


async def findings_of(stage, route, names, gaps=None):
    """Of those checks, on the first form and list of the screen. They are judged, but not yet proved."""

    async def on_error(route):
        raise AssertionError(f"The app had an error after {route.steps[-1]}")

    probe, rules = Probe(stage, Navigator(stage), on_error), []
    probe.gaps = [] if gaps is None else gaps
    await probe.go(route)
    records, form = await probe.list_of(), next(filter(may_keep_records, await probe.forms()), None)
    of_forms, of_lists = ([each for each in checks if each.name in names] for checks in (OF_FORMS, OF_LISTS))
    editor = await learn(probe, route, form.key) if of_forms else None
    for checks, subject in (
        (of_forms, editor),
        (of_lists, records and Lister(probe, route, records.selector)),
    ):
        rules += [(check.name, rule) for check in checks async for rule in check.infer(subject)]
    distinct = {(name, rule.fault, rule.cause): (name, rule) for name, rule in reversed(rules)}.values()
    return [finding for name, rule in distinct if (finding := await judge(stage, name, rule))]
