"""What each running round is doing, for `status`, the triage page and the live view."""

from qaloop.core import events
from qaloop.core.events import Event
from qaloop.core.nights import Activity, Pulse
from qaloop.core.text import one_line


class Activities:
    def __init__(self, night: int) -> None:
        self._night = night
        self._rounds: dict[int | None, Activity] = {}
        self._waiting = ""

    def pulse(self) -> Pulse:
        return Pulse(night=self._night, rounds=tuple(self._rounds.values()), waiting=self._waiting)

    def on_event(self, number: int | None, event: Event) -> None:
        match event:
            case events.RoundStarted():
                self._rounds[number] = Activity(round=event.number, kind=event.kind, ticket=event.ticket)
                self._waiting = ""
            case events.RoundEnded():
                self._rounds.pop(number, None)
            case events.Waiting():
                self._waiting = event.reason
            case events.Progress():
                self._change(number, doing=one_line(event.doing), condition=str(event.condition or ""))
            case events.ExploreBegan():
                self._change(number, doing=one_line(event.charter), condition=str(event.condition))
            case events.CommandStarted():
                self._change(number, doing=one_line(f"{event.purpose}: {event.command}"))

    def _change(self, number: int | None, **facts: str) -> None:
        if activity := self._rounds.get(number):
            self._rounds[number] = activity.model_copy(update={k: v for k, v in facts.items() if v})
