"""Data that is not ours: databases and servers that the app reaches and qaloop did not start."""
