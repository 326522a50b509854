import asyncio
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

import qaloop
from qaloop.core.conditions import DESKTOP
from qaloop.core.steps import Goto
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.driver import WebDriver
from qaloop.engine.sweep import sweep
from qaloop.sandbox.ports import choose_port
from qaloop.walkers.protocol import Screen
from qaloop.walkers.registry import all_walkers

DEMO = Path(qaloop.__file__).parent / "demo"
PAGES = ("/", "/new", "/archive", "/settings", "/notes/1")


@asynccontextmanager
async def notes(folder, mends=()):
    shutil.copytree(DEMO / "notes", folder, dirs_exist_ok=True)
    for mend in mends:
        subprocess.run(["git", "apply", mend], cwd=folder, check=True)
    subprocess.run([sys.executable, "seed.py", "."], cwd=folder, check=True)
    port = str(choose_port(str(folder), ()))
    server = await asyncio.create_subprocess_exec(
        sys.executable, "server.py", ".", port, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    driver = WebDriver(DriverSettings(url=f"http://127.0.0.1:{port}/"))
    try:
        await server.stdout.readline()
        await driver.open(DESKTOP)
        yield driver
    finally:
        await driver.close()
        server.terminate()
        await server.wait()


async def findings_on(driver):
    found = {}
    for page in PAGES:
        driver.signals.clear()
        await driver.perform(Goto(url=page))
        for finding in (await sweep(Screen(driver), all_walkers())).findings:
            found.setdefault(
                (finding.walker, finding.fingerprint.observed, finding.fingerprint.template), (page, finding)
            )
    return list(found.values())


@pytest.fixture(scope="module")
async def planted(tmp_path_factory):
    async with notes(tmp_path_factory.mktemp("notes")) as driver:
        return await findings_on(driver)


def test_each_planted_bug_is_one_fault(planted):
    assert sorted(finding.walker for _, finding in planted) == [
        "contrast",
        "cut-off",
        "failed-request",
        "overlap",
        "script-error",
        "unnamed-control",
    ]


async def test_the_mended_app_has_no_fault_and_still_has_each_target(planted, tmp_path):
    async with notes(tmp_path, sorted(DEMO.glob("mends/0[1-6]-*.patch"))) as driver:
        assert await findings_on(driver) == []
        for page, finding in planted:
            await driver.set_condition(finding.conditions[0])
            await driver.perform(Goto(url=page))
            for target in [finding.expectation.target] if finding.expectation.target else finding.targets[:1]:
                assert len(await driver.find(target)) == 1
