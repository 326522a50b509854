"""Rules: flows that must hold from any state, and for any values."""
