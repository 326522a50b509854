"""What a ticket shows for itself."""

from dataclasses import dataclass, field
from pathlib import Path

SCREENSHOT, VIDEO, CONSOLE, NETWORK = "screenshot.png", "video.webm", "console.txt", "network.txt"


@dataclass
class Capture:
    """Evidence as it is gathered, before there is a ticket to keep it."""

    screenshot: bytes | None = None
    steps: dict[int, bytes] = field(default_factory=dict)
    """The screen after each step, by the step's number from 1."""
    video: bytes | None = None
    console: str = ""
    network: str = ""

    def files(self) -> dict[str, bytes]:
        files = {
            SCREENSHOT: self.screenshot,
            VIDEO: self.video,
            CONSOLE: self.console.encode(),
            NETWORK: self.network.encode(),
            **{_step_name(number): picture for number, picture in self.steps.items()},
        }
        return {name: content for name, content in files.items() if content}


@dataclass(frozen=True)
class Evidence:
    """A ticket's files. Any may be absent: not every driver films, and old evidence is pruned."""

    folder: Path

    @property
    def screenshot(self) -> Path | None:
        """With the culprit marked."""
        return self._file(SCREENSHOT)

    @property
    def video(self) -> Path | None:
        return self._file(VIDEO)

    @property
    def console(self) -> str:
        return self._text(CONSOLE)

    @property
    def network(self) -> str:
        return self._text(NETWORK)

    def after_step(self, number: int) -> Path | None:
        """Steps count from 1."""
        return self._file(_step_name(number))

    def _file(self, name: str) -> Path | None:
        return self.folder / name if (self.folder / name).exists() else None

    def _text(self, name: str) -> str:
        return file.read_text(encoding="utf-8") if (file := self._file(name)) else ""


def _step_name(number: int) -> str:
    return f"step-{number:02}.png"
