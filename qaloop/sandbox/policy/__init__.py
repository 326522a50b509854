"""The command policy: which shell commands a model or a flow may run."""
