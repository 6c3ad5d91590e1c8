"""Errors that come from the machine, and say nothing about the request or job that met them."""

import errno

from django.db import InterfaceError, OperationalError

DISK_FULL_MESSAGE = "The server's disk is full."
POSTGRESQL_DISK_FULL = "53100"


def is_disk_full(error: BaseException | None) -> bool:
    return error is not None and (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(error, "sqlstate", None) == POSTGRESQL_DISK_FULL
        or is_disk_full(error.__cause__)
    )


def is_outage(error: BaseException) -> bool:
    """A full disk, or a database or S3 store that does not answer."""
    from_s3 = type(error).__module__.startswith(("boto3", "botocore"))
    return from_s3 or isinstance(error, OperationalError | InterfaceError) or is_disk_full(error)
