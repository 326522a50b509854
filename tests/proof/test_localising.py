from datetime import timedelta

from qaloop.core.flow import Flow
from qaloop.core.project import find_project
from qaloop.engine.stage import open_stage
from qaloop.proof.budget import TimeBudget
from qaloop.proof.localising import localise
from qaloop.sandbox.workspace import open_workspace
from tests.proof.steps import click, goto, hidden
from tests.support.projects import STATIC, make_project
from tests.support.site import HEAD
from tests.support.tickets import finding

PAGE = f"""{HEAD}<h1>Oops</h1><button></button><script>
document.querySelector("button").textContent =
    navigator.language === "de-DE" ? "Anmelden" : "Log in"</script>"""


async def test_a_locale_in_which_the_login_cannot_be_followed_is_left_out(tmp_path):
    files = {"index.html": PAGE, "qa/login.json": Flow(steps=(goto(), click("Log in"))).to_json()}
    root = make_project(tmp_path, files, f'{STATIC}login = "qa/login.json"\n')
    seen = finding("Oops", walker=None, flow=Flow(steps=(goto(), hidden("Oops"))))
    with open_workspace(find_project(root)) as workspace:
        async with open_stage(workspace, lambda event: None, workspace.source.base_commit) as stage:
            localised = await localise(stage, seen, "it is visible", TimeBudget(timedelta(hours=1)))
    assert (localised.themes, localised.locales) == (("light", "dark"), ())
