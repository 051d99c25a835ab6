"""Lets several options reach a command as one ready value."""

import functools
from collections.abc import Callable
from typing import Any

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def gathered(name: str, gather: Callable[..., Any], *options: Decorator) -> Decorator:
    """Add `options`, and pass the command `gather(their values)` as `name` in their place."""
    wanted = gather.__code__.co_varnames[: gather.__code__.co_argcount]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**values: Any) -> Any:
            result = gather(*(values.pop(key) for key in wanted))
            return command(**values, **{name: result})

        decorated: Command = run
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate
