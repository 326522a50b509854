"""Walkers that use the app without a pointer."""
