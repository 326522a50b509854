"""All that drivers with only a tree have in common. Each adds a `Surface`, its own line to the app."""
