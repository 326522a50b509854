"""Data checks: rules that are inferred from forms and lists."""
