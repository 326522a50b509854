"""Walkers for an app in other languages."""
