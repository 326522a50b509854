"""What can be said of a diff by reading it."""
