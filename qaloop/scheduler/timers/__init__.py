"""Nights that begin by themselves: the window, the timer that watches it, and installing that."""
