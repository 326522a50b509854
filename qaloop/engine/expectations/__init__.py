"""Checking what a step expects, one file for each kind of thing that it can look at."""
