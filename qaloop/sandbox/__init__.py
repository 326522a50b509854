"""Work trees, app instances and the processes that belong to them."""
