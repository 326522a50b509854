"""The parts of a fix round."""
