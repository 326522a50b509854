"""Walkers for the palette and the menus that the config names."""
