"""From a formula to its energy above the convex hull. Needs the extra `stability`."""
