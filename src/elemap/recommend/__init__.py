"""Ranks compositions that nobody has reported by how likely they are to exist."""
