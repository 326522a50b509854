"""A walker that a fix adds must catch the bug, as a test must."""

from pathlib import Path
from tempfile import TemporaryDirectory

from qaloop.core.errors import UsageError
from qaloop.core.flow import Flow
from qaloop.core.receipt import Check
from qaloop.gate.checks import listed, passed, refused
from qaloop.gate.diff import Change
from qaloop.gate.rig import Rig
from qaloop.walkers.own import walkers_in
from qaloop.walkers.protocol import Screen, Walk, Walker


async def new_walkers_hold(rig: Rig, changes: list[Change], route: Flow, commit: str) -> Check:
    try:
        with TemporaryDirectory() as folder:
            for change in changes:
                Path(folder, change.name).write_bytes(change.new.encode(errors="surrogateescape"))
            walkers = walkers_in(Path(folder))
        before = await _walks(rig, walkers, route, rig.grounds.base)
        after = await _walks(rig, walkers, route, commit)
    except UsageError as error:
        return refused("new-walker", str(error))
    if len(walkers) < len(changes):
        return refused("new-walker", "A walker's name may not begin with a dot or an underscore.")
    for walker, old, new in zip(walkers, before, after, strict=True):
        if not old.faults:
            return refused(
                "new-walker", f"{walker.name} finds nothing on the ticket's screen without the fix."
            )
        if new.faults:
            return refused("new-walker", f"With the fix, {walker.name} still finds: {new.faults[0].title}")
        if not new.examined:
            return refused("new-walker", f"With the fix, {walker.name} examines nothing.")
    return passed("new-walker", f"{listed(walker.name for walker in walkers)}, on the ticket's screen.")


async def _walks(rig: Rig, walkers: list[Walker], route: Flow, commit: str) -> list[Walk]:
    await rig.load(commit)
    await rig.stage.replay(route)
    return [await walker.walk(Screen(rig.stage.driver, names_culprits=False)) for walker in walkers]
