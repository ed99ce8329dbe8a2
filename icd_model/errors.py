"""The error that a user can put right."""


class UserError(Exception):
    """One line that names the cause and the remedy.

    The message is printed, logged and stored as it is, so it never holds clinical text.
    """
