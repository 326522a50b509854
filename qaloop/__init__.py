"""qaloop tests an app overnight. The model proposes; the harness proves."""
