"""Maps of chemical space: layouts, how true they are, clusters, and placing new formulas."""
