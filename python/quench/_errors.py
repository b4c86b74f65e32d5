"""The exception that the package raises."""


class Error(Exception):
    """A mistake in a model, its data or a call, or the end of the child process."""
