from qaloop.drivers.egui.input_events import frames_of
from qaloop.drivers.trees.inputs import Button, Move

DOWN, UP = Button("left", True), Button("left", False)


def test_a_click_takes_one_frame_and_a_drag_several_wherever_they_stand():
    frames = frames_of([Move(1, 1), DOWN, UP, DOWN, Move(9, 9), UP, DOWN, UP])
    told = [[each.get("PointerButton", {}).get("pressed", "move") for each in frame] for frame in frames]
    assert told == [["move"], [True, False], [True], ["move"], [False], [True, False]]
