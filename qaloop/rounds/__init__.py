"""One file a kind of round."""
