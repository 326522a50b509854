"""Compares what two commits do."""
