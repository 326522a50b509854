"""What `qaloop replay` writes about its flows."""
