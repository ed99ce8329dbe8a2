"""The users' errors that the API tells apart."""

from icd_model.errors import UserError


class NotFound(UserError):
    """No dataset, coder, version, job or document has that name."""


class Conflict(UserError):
    """The request is sound, but what is stored does not allow it now."""
