"""How many of the demo's planted bugs a model proves, and how many of its tickets are false.

    python benchmarks/explorer.py run 30m --backend claude-code     a night of explore rounds, then its score
    python benchmarks/explorer.py make FOLDER                       a demo to explore through `qaloop mcp`
    python benchmarks/explorer.py score FOLDER                      the score of its tickets

No model judges. A ticket is true if its flow fails on the demo, and passes once one of the mends is applied.
"""

import asyncio
import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from cyclopts import App

from qaloop.core.errors import QaloopError, UsageError
from qaloop.core.events import ModelReplied, ignore
from qaloop.core.project import find_project
from qaloop.core.tickets import Ticket
from qaloop.demo.project import HERE, make_demo
from qaloop.engine.run import run_flow
from qaloop.engine.stage import open_stage
from qaloop.sandbox.git import git
from qaloop.sandbox.workspace import open_workspace
from qaloop.tracker.tracker import Tracker

MENDS = sorted(HERE.glob("mends/*.patch"))

app = App(help=__doc__, help_format="plaintext")


@dataclass(frozen=True)
class Judged:
    ticket: Ticket
    mend: str | None
    """None for a false ticket."""


@app.command
def make(folder: Path) -> None:
    """Makes the demo in a new folder. Give an agent `qaloop mcp` there, and no way to read files."""
    make_demo(folder, with_rules=False)  # Its rule would give a bug away.


@app.command
def run(
    duration: str,
    *,
    backend: str,
    model: tuple[str, ...] = (),
    folder: Path | None = None,
    json: bool = False,
) -> None:
    """Each --model is a line for [model], like 'name = "opus"'. The night spends what its back end spends."""
    folder = folder or Path(mkdtemp(prefix="qaloop-explorer-"))
    make_demo(folder, with_rules=False)  # Its rule would give a bug away.
    with (folder / "qaloop.toml").open("a") as config:
        config.write("\n".join(["", "[model]", *model, ""]))
    night = [sys.executable, "-m", "qaloop", "run", duration, "--only", "explore", "--backend", backend]
    if exit_code := subprocess.run(night, cwd=folder, stdout=sys.stderr).returncode:
        sys.exit(exit_code)
    score(folder, json=json)


@app.command
def score(folder: Path, *, json: bool = False) -> None:
    """Judges the tickets that models filed in a demo's folder, which it leaves as it is."""
    if not (folder / ".qaloop").is_dir():
        raise UsageError(f"Nothing has been explored in {folder}.")
    tracker = Tracker(find_project(folder))
    tickets = tracker.tickets.in_states()
    claims = [each for each in tickets if not each.finding.walker and each.confidence != "opinion"]
    judged = asyncio.run(_judge(claims))
    standing = [each for each in judged if each.ticket.state not in ("dismissed", "duplicate")]
    false = [each.ticket for each in standing if not each.mend]
    night = tracker.nights.latest()
    replies = tracker.nights.events(night.id, ModelReplied) if night else []
    figures = {
        "planted": len(MENDS),
        "proved": sorted(
            {each.mend for each in standing if each.mend and each.ticket.confidence == "proved"}
        ),
        "tickets": len(standing),
        "false": len(false),
        "false_and_fixable": sum(ticket.may_be_fixed_unasked for ticket in false),
        "true_and_fixable": sum(each.ticket.may_be_fixed_unasked for each in standing if each.mend),
        "set_aside": len(judged) - len(standing),
        "opinions": sum(ticket.confidence == "opinion" for ticket in tickets),
        "walkers_tickets": sum(bool(ticket.finding.walker) for ticket in tickets),
        "tokens": sum(reply.input_tokens + reply.output_tokens for reply in replies),
        "cost_usd": round(sum(reply.cost_usd for reply in replies), 4),
    }
    _show(figures, judged, json)


async def _judge(tickets: Sequence[Ticket]) -> list[Judged]:
    """On a demo of its own, so that nothing that was done to the explored one counts."""
    mended_by: dict[int, str] = {}
    with TemporaryDirectory() as scratch:
        make_demo(demo := Path(scratch) / "demo")
        commits = {mend.stem: _with_mend(demo, mend) for mend in MENDS}
        with open_workspace(find_project(demo)) as workspace:
            async with open_stage(workspace, ignore) as stage:
                failing = [each for each in tickets if (await run_flow(stage, each.finding.flow)).failed]
                for name, commit in reversed(commits.items()):
                    if undecided := [each for each in failing if each.id not in mended_by]:
                        await stage.load(commit)
                    for ticket in undecided:
                        if (await run_flow(stage, ticket.finding.flow)).passed:
                            mended_by[ticket.id] = name
    return [Judged(ticket, mended_by.get(ticket.id)) for ticket in tickets]


def _with_mend(demo: Path, mend: Path) -> str:
    git(demo, "switch", "--quiet", "--create", mend.stem)
    git(demo, "apply", "--index", str(mend))
    git(demo, "commit", "--quiet", f"--message={mend.stem}")
    git(demo, "switch", "--quiet", "main")
    return git(demo, "rev-parse", mend.stem).strip()


def _show(figures: dict[str, object], judged: Sequence[Judged], as_json: bool) -> None:
    rows = [
        {"id": each.ticket.id, "state": each.ticket.state, "mend": each.mend, "title": each.ticket.title}
        for each in judged
    ]
    if as_json:
        print(json.dumps(figures | {"judged": rows}, indent=2))
        return
    for row in rows:
        print(f"#{row['id']:<3} {row['state']:<9} {row['mend'] or 'FALSE':<26} {row['title']}")
    for name, figure in figures.items():
        print(f"{name.replace('_', ' ')}: {len(figure) if isinstance(figure, list) else figure}")


if __name__ == "__main__":
    try:
        app()
    except QaloopError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
