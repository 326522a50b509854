"""Tests of the notes app."""
