"""The running app with its driver, and the clean start."""
