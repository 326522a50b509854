"""Walkers for what an app costs, and for how it bears a poor machine."""
