"""The CEL expressions of flows. The library parses and evaluates; this adds limits, functions and words."""
