"""Reading a screen from a driver's tree: what makes it that screen, and what can be done on it."""
