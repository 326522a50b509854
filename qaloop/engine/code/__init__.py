"""Measures which of the project's own code runs, in the browser and on the server."""
