"""Threads, compilation, the cache folder, safe writes and progress. Knows no chemistry."""
