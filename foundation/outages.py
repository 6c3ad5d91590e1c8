"""Errors that come from the machine, and say nothing about the request or job that met them."""

import errno

from django.db import IntegrityError, InterfaceError, OperationalError

DISK_FULL_MESSAGE = "The server's disk is full."
POSTGRESQL_DISK_FULL = "53100"
POSTGRESQL_FOREIGN_KEY = "23503"


def is_disk_full(error: BaseException | None) -> bool:
    return error is not None and (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(error, "sqlstate", None) == POSTGRESQL_DISK_FULL
        or is_disk_full(error.__cause__)
    )


def met_an_erasure(error: BaseException) -> bool:
    """A row or file that was there a moment ago has gone, so the work may succeed if begun again."""
    cause = error.__cause__ if isinstance(error, IntegrityError) else None
    return (
        isinstance(error, FileNotFoundError)
        or getattr(cause, "sqlite_errorname", None) == "SQLITE_CONSTRAINT_FOREIGNKEY"
        or getattr(cause, "sqlstate", None) == POSTGRESQL_FOREIGN_KEY
    )


def is_outage(error: BaseException) -> bool:
    """A full disk, or a database or S3 store that does not answer."""
    from_s3 = type(error).__module__.startswith(("boto3", "botocore"))
    return from_s3 or isinstance(error, OperationalError | InterfaceError) or is_disk_full(error)
