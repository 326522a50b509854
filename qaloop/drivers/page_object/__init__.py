"""A canvas or WebAssembly app that describes itself through an object on `window`."""
