"""Elements, formulas, compositions and their descriptors."""
