"""The one exception that means "the input is at fault"."""


class InputError(ValueError):
    """A file, drawing or option cannot be used. The message is one line that names the cause."""
