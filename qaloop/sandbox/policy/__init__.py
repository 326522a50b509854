"""The command policy: the answers that a careful user would give."""
