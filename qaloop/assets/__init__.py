"""Parent of the folders that ship beside the code; setup.py maps them here."""
