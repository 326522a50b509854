from qaloop.core.events import CommandEnded, CommandStarted
from qaloop.rounds.own_time import OwnTime


def test_a_rounds_own_time_leaves_out_its_commands():
    clock = [100.0]
    own = OwnTime(lambda: clock[0])
    clock[0] += 5
    own.note(CommandStarted(purpose="gate", command="true", limit_seconds=600))
    clock[0] += 300
    own.note(CommandEnded(purpose="gate", exit_code=0, seconds=300))
    clock[0] += 2
    assert own.seconds() == 7
