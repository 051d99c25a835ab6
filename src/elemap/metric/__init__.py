"""Distances between compositions: single pairs, matrices and exact neighbour search."""
