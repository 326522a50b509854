"""The only code that starts, waits for and signals processes."""
