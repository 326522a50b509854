"""Reaching every screen of an app with no model: the map, and the moves that extend it."""
