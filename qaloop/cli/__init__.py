"""The command line. It parses and shows; it decides nothing."""
