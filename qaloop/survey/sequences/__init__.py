"""The part of a survey that goes deep: long sequences of moves, kept when they reach something new."""
