"""The flow runner."""
