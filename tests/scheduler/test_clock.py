from datetime import UTC, datetime, timedelta

import pytest

from qaloop.scheduler.clock import NightClock, last_round_ends

BEGAN = datetime(2027, 1, 4, 23, tzinfo=UTC)


class Machine:
    def __init__(self, not_before=BEGAN):
        self.wall, self.uptime = BEGAN, 500.0
        self.clock = NightClock(not_before, lambda: self.wall, lambda: self.uptime)

    def pass_time(self, wall, uptime):
        self.wall, self.uptime = self.wall + timedelta(seconds=wall), self.uptime + uptime
        return (self.clock.now() - BEGAN).total_seconds()


def test_sleep_brings_the_deadline_nearer_but_is_no_rounds_silence():
    machine = Machine()
    assert machine.pass_time(wall=3601, uptime=1) == 3601
    assert (machine.clock.awake(), machine.clock.take_sleep(), machine.clock.take_sleep()) == (1, 3600, 0)


def test_time_goes_on_when_the_clock_is_put_back():
    machine = Machine()
    assert [machine.pass_time(wall=-3600, uptime=1), machine.pass_time(wall=2, uptime=2)] == [1, 3]
    assert machine.clock.take_sleep() == 0


def test_a_supervisor_that_was_paused_does_not_blame_its_rounds():
    machine = Machine()
    assert machine.pass_time(wall=900, uptime=900) == 900
    assert (machine.clock.awake(), machine.clock.take_sleep()) == (5, 0)


def test_a_resumed_night_does_not_go_back_before_its_last_event():
    assert Machine(not_before=BEGAN + timedelta(seconds=60)).pass_time(wall=1, uptime=1) == 61


@pytest.mark.parametrize(
    ("length", "load", "kept"), [(20, 1, 5), (120, 1, 10), (600, 12, 30), (3600, 1, 18), (8 * 3600, 1, 60)]
)
def test_time_is_kept_for_winding_up(length, load, kept):
    deadline = BEGAN + timedelta(seconds=length)
    assert (deadline - last_round_ends(BEGAN, deadline, load)).total_seconds() == kept
