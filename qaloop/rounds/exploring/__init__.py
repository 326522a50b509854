"""What goes before and after a model's visit to the app: its assignment, and the second opinion."""
