"""The triage page. Like the command line, it parses and shows, and decides nothing."""
