"""The one error that is shown to people."""


class NavtropyError(Exception):
    """A fault that the operator can mend. Its message is one line, shown with no traceback."""
