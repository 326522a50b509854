"""The name, overlap and edge checks for an app with no DOM, where a tree and its bounds are all there is."""
