"""Walkers for what an app does, and fails to do."""
