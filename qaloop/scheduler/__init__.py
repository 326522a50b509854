"""Nights: the choice of round, the deadline and the watchdog."""
