"""The entry point of `elemap` and of `python -m elemap`."""

import gc

from elemap.cli import main


def run() -> None:
    """Run the command line as a process of its own."""
    # Pandas and Numba make a great many lasting objects. Searching those for garbage, while
    # they load and again at exit, would take a fifth of a short command.
    gc.set_threshold(200_000)
    try:
        main(prog_name="elemap")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
