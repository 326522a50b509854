"""Reach every screen by following links, and run the walkers on each."""

import re
from collections import deque
from urllib.parse import parse_qsl, urljoin, urlsplit

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import ActionError
from qaloop.core.events import Emit, Progress, RoundEnded, ScreenWalked
from qaloop.core.steps import Goto
from qaloop.core.text import counted
from qaloop.core.urls import relative_to, without_ids
from qaloop.proof.filing import Filer
from qaloop.proof.looking import look
from qaloop.rounds.job import Job
from qaloop.stage.stage import Stage, open_stage
from qaloop.tracker.tracker import Tracker

LEAVING = re.compile(r"(log|sign)[\s_-]?(out|off)", re.I)


async def run(job: Job, emit: Emit) -> RoundEnded:
    tracker = Tracker(job.workspace.project)
    walked = {_screen_of(event.url) for event in tracker.nights.events(job.night, ScreenWalked)}
    async with open_stage(job.workspace, emit, job.commit) as stage:
        filer = Filer(stage, tracker, job.night)
        await stage.clean_start(DESKTOP)
        waiting, known = deque([stage.home.url]), {_screen_of(stage.home.url)}
        while waiting:
            opening = Goto(url=waiting.popleft())
            emit(Progress(doing=f"opening {opening.url}"))
            try:
                await stage.perform(opening)
                screen, links = _screen_of(await stage.driver.location()), await _links(stage)
                findings = [] if screen in walked else await look(stage, [opening])
            except ActionError:
                await stage.clean_start(DESKTOP)
                continue
            await filer.file(findings)
            walked.add(screen)
            for link in links:
                if _screen_of(link) not in known:
                    known.add(_screen_of(link))
                    waiting.append(link)
    summary = f"Walked every screen that links lead to: {counted(len(walked), 'screen')}."
    return RoundEnded(outcome="done", summary=summary, is_final=True)


async def _links(stage: Stage) -> list[str]:
    here = urljoin(stage.sandbox.url, await stage.driver.location())
    links = (node for node in (await stage.driver.tree()).walk() if node.url)
    wanted = (node.url or "" for node in links if not LEAVING.search(f"{node.name} {node.url}"))
    addresses = (relative_to(stage.sandbox.url, urljoin(here, url)) for url in wanted)
    return [address for address in addresses if address.startswith("/")]


def _screen_of(url: str) -> str:
    """Addresses that differ only in ids, or in the values of a query, show one screen."""
    parts = urlsplit(url)
    keys = sorted({key for key, _ in parse_qsl(parts.query)})
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return without_ids(f"{parts.path}?{'&'.join(keys)}#{route}")
