from qaloop.core.attempts import AttemptFacts, Work
from qaloop.core.config.sections import FixConfig
from qaloop.core.record import now
from qaloop.gate.queue import tickets_to_fix
from tests.support.tickets import file_ticket, tracker_in


def test_a_night_takes_accepted_and_grave_tickets_once_each_up_to_its_cap(tmp_path):
    tracker, config = tracker_in(tmp_path), FixConfig(max_per_night=1)
    night = tracker.nights.begin(now(), None, None).id
    for title, severity in (
        ("Major", "major"),
        ("Minor", "minor"),
        ("Grave", "critical"),
        ("Wanted", "minor"),
    ):
        file_ticket(tracker, title, severity=severity)
    file_ticket(tracker, "Flaky", failures=1)
    tracker.triage.accept([4])

    def queue():
        return [ticket.title for ticket in tickets_to_fix(tracker, config, night)]

    assert queue() == ["Wanted", "Grave", "Major"]
    tracker.attempts.record(AttemptFacts(ticket=4, night=night, outcome="refused"), Work())
    assert queue() == ["Grave", "Major"]
    tracker.attempts.record(AttemptFacts(ticket=3, night=night, outcome="committed"), Work())
    assert queue() == []
