"""Protecting external data: databases and servers that the app reaches and qaloop did not start."""
