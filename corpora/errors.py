"""The error that users are meant to read."""


class InputError(ValueError):
    """A file, folder or argument can't be used. The message names it and gives the remedy."""
