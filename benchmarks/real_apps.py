"""Nights with no model and no hints on published apps: the known faults, and how many tickets are real."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from qaloop.core.project import find_project
from qaloop.core.tickets import Ticket
from qaloop.tracker.tracker import Tracker

HERE = Path(__file__).parent
QALOOP = Path(sys.executable).with_name("qaloop")
CURRENT = (
    "django-5.2.20",
    "datasette-0.65.7",
    "mkdocs-material-9.8.3",
    "swagger-ui-5.36.0",
    "todomvc-0.1.1",
    "sqlite-web-0.8.2",
    "node-red-4.1.18",
    "jupyterlab-4.7.0",
    "kanboard-1.2.53",
    "wallos-5.4.4",
    "babybuddy-2.10.0",
    "flatnotes-5.5.4",
    "linkding-1.46.2",
    "doccano-1.8.4",
)
POLL_SECONDS = 2


def copy_of(release: str, arguments: argparse.Namespace) -> Path:
    folder = arguments.out / release
    shutil.rmtree(folder, ignore_errors=True)
    return shutil.copytree(
        arguments.apps / release, folder, symlinks=True, ignore=shutil.ignore_patterns(".qaloop")
    )


def night(folder: Path, length: str, is_wanted: Callable[[Ticket], bool]) -> list[Ticket]:
    """Stops as soon as a wanted ticket is filed."""
    tickets = Tracker(find_project(folder)).tickets
    began = time.monotonic()
    with (folder.parent / f"{folder.name}.log").open("w") as log:
        running = subprocess.Popen(
            [QALOOP, "run", length, "--only", "survey"], cwd=folder, stdout=log, stderr=log
        )
        while running.poll() is None and not any(map(is_wanted, tickets.in_states())):
            time.sleep(POLL_SECONDS)
        seconds = time.monotonic() - began
        if running.poll() is None:
            subprocess.run([QALOOP, "stop"], cwd=folder, stdout=log, stderr=log)
        running.wait()
    print(
        f"{folder.name}: {len(tickets.in_states())} tickets, {seconds:.0f} s, load {os.getloadavg()[1]:.0f}",
        flush=True,
    )
    return tickets.in_states()


def is_the_fault(fault: dict[str, str], ticket: Ticket) -> bool:
    finding = ticket.finding
    told = {
        "walker": finding.walker or "",
        "url": " ".join(ticket.urls),
        "title": finding.title,
        "template": finding.fingerprint.template,
    }
    return all(re.search(fault.get(key, ""), text) for key, text in told.items())


def known_faults(arguments: argparse.Namespace) -> None:
    for fault in tomllib.loads((HERE / "known_faults.toml").read_text())["fault"]:
        faulty, fixed = (f"{fault['app']}-{fault[key]}" for key in ("faulty", "fixed"))
        if not faulty.startswith(tuple(arguments.only or [""])):
            continue
        is_wanted = partial(is_the_fault, fault)
        ticket = next(filter(is_wanted, night(copy_of(faulty, arguments), arguments.length, is_wanted)), None)
        print(f"  {fault['name']}: {f'filed as {ticket.title!r}' if ticket else 'MISSED'}", flush=True)
        if arguments.fixed == "night":
            again = any(map(is_wanted, night(copy_of(fixed, arguments), arguments.length, is_wanted)))
            print(f"  on {fixed}: {'FILED AGAIN' if again else 'not filed'}", flush=True)
        elif ticket:
            command = [QALOOP, "replay", ticket.flow_file]
            replayed = subprocess.run(command, cwd=copy_of(fixed, arguments), capture_output=True, text=True)
            print(
                f"  on {fixed}: {replayed.stdout if replayed.returncode else 'its flow passes'}", flush=True
            )


def precision(arguments: argparse.Namespace) -> None:
    labels = json.loads((HERE / "real_apps_labels.json").read_text())["labels"]
    verdicts = {(label["release"], label["fingerprint"]): label["is_real"] for label in labels}
    judged = []
    for release in (each for each in CURRENT if each.startswith(tuple(arguments.only or [""]))):
        for ticket in night(copy_of(release, arguments), arguments.length, lambda _: False):
            digest = ticket.finding.fingerprint.digest
            judged.append(verdict := verdicts.get((release, digest)))
            word = {True: "real", False: "NOISE", None: "UNLABELLED"}[verdict]
            print(f"  {word} {digest} {ticket.title}\n    {ticket.evidence.screenshot}", flush=True)
    print(f"{judged.count(True)} real, {judged.count(False)} noise, {judged.count(None)} unlabelled")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("faults", "precision"))
    parser.add_argument("apps", type=Path, help="a folder of qaloop projects, each named APP-VERSION")
    parser.add_argument("out", type=Path, help="where the nights run; their tickets stay there")
    parser.add_argument("--only", action="append", help="the start of a release's name; may be repeated")
    parser.add_argument("--length", default="10m", help="of each night")
    parser.add_argument(
        "--fixed",
        choices=("night", "replay"),
        default="night",
        help="on a fixed release: a night, or the ticket's flow",
    )
    arguments = parser.parse_args()
    arguments.out = arguments.out.resolve()
    (known_faults if arguments.measure == "faults" else precision)(arguments)


if __name__ == "__main__":
    main()
