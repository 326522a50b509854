"""Setting up and building a work tree, and never doing the same build twice."""
