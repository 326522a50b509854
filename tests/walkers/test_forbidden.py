from qaloop.core.flow import Flow
from qaloop.core.steps import Goto
from qaloop.engine.run import run_flow
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.walker_runner import WalkerRunner
from qaloop.walkers.behaviour import forbidden
from tests.support.site import HEAD
from tests.support.staging import begin, staged


def people(*names):
    cards = (
        f'<div class="card"><a href="/people/{name}/edit">Edit {name}</a> '
        f'<a href="/people/{name}/history">History of {name}</a></div>'
        for name in names
    )
    return f'{HEAD}<nav><a href="/desk/a">Rota</a> <a href="/desk/b">Bills</a></nav><main>{"".join(cards)}'


async def test_links_to_records_with_names_in_their_addresses_are_one_fault(tmp_path, site):
    site.pages["/"] = people("ann", "bob")
    refused = [f"/people/{name}/{page}" for name in ("ann", "bob") for page in ("edit", "history")]
    site.pages |= dict.fromkeys([*refused, "/desk/a", "/desk/b"], lambda _: (403, "Forbidden"))
    (tmp_path / "qaloop.toml").write_text(f'[app]\nurl = "{site.url}"\n')
    async with staged(tmp_path) as stage:
        await begin(stage)
        findings = await WalkerRunner(stage, Flow(steps=(Goto(url="/"),))).glance([forbidden.walker])

        kinds = [each.fingerprint.observed.removeprefix("link to ") for each in findings]
        assert kinds == ["/desk/a", "/desk/b", "/people/*/edit", "/people/*/history"]

        site.pages["/"] = people("bob")
        assert (await run_flow(stage, findings[2].flow, RunOptions("ticket"))).failed
        site.pages["/people/bob/edit"] = f"{HEAD}<h1>Bob</h1>"
        assert (await run_flow(stage, findings[2].flow, RunOptions("ticket"))).passed


async def test_one_link_that_leads_to_several_kinds_of_record_is_one_fault(tmp_path, site):
    paths = ("/naps/1", "/meals/2")
    site.pages["/"] = HEAD + "".join(f'<div class="entry"><a href="{each}">Edit</a></div>' for each in paths)
    site.pages |= dict.fromkeys(paths, lambda _: (403, "Forbidden"))
    (tmp_path / "qaloop.toml").write_text(f'[app]\nurl = "{site.url}"\n')
    async with staged(tmp_path) as stage:
        await begin(stage)
        [finding] = await WalkerRunner(stage, Flow(steps=(Goto(url="/"),))).glance([forbidden.walker])

        site.pages["/naps/1"] = f"{HEAD}<h1>Nap</h1>"
        assert (await run_flow(stage, finding.flow, RunOptions("ticket"))).failed
        site.pages["/meals/2"] = f"{HEAD}<h1>Meal</h1>"
        assert (await run_flow(stage, finding.flow, RunOptions("ticket"))).passed
