"""All that a model was told and did, as a text file that grows as it happens."""

from pathlib import Path
from textwrap import indent

from qaloop.core.events import Event, ModelBriefed, ModelReplied, ToolCalled


class Transcript:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._tokens = 0
        self._cost_usd = 0.0

    def hear(self, event: Event) -> None:
        match event:
            case ModelBriefed():
                self._add(event, "A fresh context", f"{event.system}\n\n{event.prompt}")
            case ToolCalled():
                self._add(event, f"{event.tool} {event.arguments}{' failed' * event.is_error}", event.answer)
            case ModelReplied():
                self._tokens += event.input_tokens + event.output_tokens
                self._cost_usd += event.cost_usd
                covered = f" (${event.covered_usd:.4f} at list prices)" if event.covered_usd else ""
                used = f"{event.input_tokens:,} tokens in, {event.output_tokens:,} out, ${event.cost_usd:.4f}"
                total = f"So far: {self._tokens:,} tokens, ${self._cost_usd:.4f}"
                self._add(event, f"The model: {used}{covered}. {total}", event.text)

    def _add(self, event: Event, heading: str, text: str) -> None:
        """The text is indented, so that none of it can pass for a heading."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("a", encoding="utf-8") as file:
            file.write(
                f"{event.at.astimezone():%H:%M:%S} {heading}\n{indent(text, '    ')}".rstrip() + "\n\n"
            )
