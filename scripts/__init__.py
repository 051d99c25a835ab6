"""Rebuilds `src/elemap/data/`. Run each from the checkout as `python -m scripts.NAME`."""
