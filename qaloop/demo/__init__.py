"""A small notes app with planted bugs. The rest of the product knows nothing about it."""
