"""Judging a fix."""
