"""The error that blames the input, not the program."""


class InputError(ValueError):
    """Input that cannot be used. The message says what, where and what to do, in one line."""
