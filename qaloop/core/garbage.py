"""Python's collector, set for a program that imports much and may not run for long."""

import atexit
import gc

YOUNG_OBJECTS = 100_000
"""At the default of 700, collecting takes a fifth of the time that qaloop needs to start."""


def collect_seldom() -> None:
    """For qaloop's own processes, and never for one that only imports it."""
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # The system takes the memory back sooner than a last collection would.
