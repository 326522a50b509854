"""Replays as one page: each step with its events and its screenshot, and a video of each flow."""

from base64 import b64encode
from collections.abc import Sequence

from qaloop.core.record import now
from qaloop.engine.batch import Replayed
from qaloop.reports.pages import render_page


def replay_page(replays: Sequence[Replayed]) -> str:
    worst_first = sorted(replays, key=lambda each: -each.trace.verdict.exit_code)
    return render_page("replay.html", replays=worst_first, made=now(), video_address=_video_address)


def _video_address(video: bytes) -> str:
    return f"data:video/webm;base64,{b64encode(video).decode()}"
