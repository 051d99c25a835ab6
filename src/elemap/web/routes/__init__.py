"""One module for each group of routes, with the work that it hands to a worker."""
