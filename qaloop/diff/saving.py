"""Writes a comparison's flows and pictures to `.qaloop/diffs/`, and keeps its corpus for the next."""

from collections.abc import Sequence
from pathlib import Path

from qaloop.core.diffs import SavedEntry
from qaloop.core.project import Project
from qaloop.core.sequences import KeptSequence
from qaloop.core.text import one_line, printable
from qaloop.diff.entries import Entry
from qaloop.sandbox.files import remove
from qaloop.tracker.corpus import MOST_SEQUENCES
from qaloop.tracker.tracker import Tracker

FOLDERS_KEPT = 20
OF_NO_NIGHT = 0


def folder_for(project: Project, name: str) -> Path:
    """The oldest make room for it."""
    top = project.make_state_folder() / "diffs"
    top.mkdir(exist_ok=True)
    for old in sorted(top.iterdir(), key=lambda each: each.stat().st_mtime_ns)[:-FOLDERS_KEPT]:
        remove(old)
    return top / name


def save_entries(entries: Sequence[Entry], folder: Path) -> tuple[SavedEntry, ...]:
    remove(folder)
    folder.mkdir(parents=True)
    return tuple(_save(entry, folder / f"{number}-{entry.kind}") for number, entry in enumerate(entries, 1))


def _save(entry: Entry, stem: Path) -> SavedEntry:
    flow = stem.with_suffix(".json")
    flow.write_text(entry.flow.to_json(), encoding="utf-8", errors="replace")
    pictures: list[Path | None] = []
    for when, png in zip(("before", "after"), entry.pictures, strict=True):
        pictures.append(path := Path(f"{stem}-{when}.png") if png else None)
        if path and png:
            path.write_bytes(png)
    return SavedEntry(
        kind=entry.kind,
        title=one_line(entry.title, 300),
        url=entry.url,
        before=printable(entry.before),
        after=printable(entry.after),
        flow=flow,
        before_picture=pictures[0],
        after_picture=pictures[1],
        steps=tuple(one_line(str(step), 300) for step in entry.flow.steps),
        also=tuple(one_line(each, 300) for each in entry.also),
        urls=tuple(sorted(entry.urls)),
        ticket=entry.ticket,
    )


def keep_corpus(tracker: Tracker, reached: Sequence[KeptSequence]) -> None:
    """Only where there is room: a night's sequences never make way. Those of earlier comparisons do."""
    stored = {each.key: each for each in tracker.corpus.since(0)[0]}
    own = [each for each in stored.values() if each.night == OF_NO_NIGHT]
    room = MOST_SEQUENCES - len(stored) + len(own)
    fresh = [each.model_copy(update={"night": OF_NO_NIGHT}) for each in reached]
    fresh = [each for each in fresh if each.key not in stored or stored[each.key].night == OF_NO_NIGHT]
    known = {each for sequence in fresh for each in sequence.reached}
    older = [each for each in own if not known.issuperset(each.reached)]
    kept = list({each.key: each for each in (*older, *fresh)}.values())[::-1][:room]
    for each in own:
        tracker.corpus.drop(each.key)
    tracker.corpus.seed(kept[::-1])
