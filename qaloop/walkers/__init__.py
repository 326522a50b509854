"""Properties checked on every element of a screen, one a file."""
