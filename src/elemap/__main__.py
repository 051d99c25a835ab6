"""Runs the command line as `python -m elemap`."""

from elemap.cli import main

main(prog_name="elemap")
