"""Errors whose message is written for the user and may be shown as it is."""


class SemFaceError(Exception):
    """Something the user can put right. Pages, the API and commands show the message, not a traceback."""


class RefusedInputError(SemFaceError):
    """A file or value that cannot be used. The message names the cause."""


class MissingModelError(SemFaceError):
    """A model file is absent or damaged. The message names `semface pull_models`."""
