"""Log lines say what failed and where in the code, but carry no names, faces or keys."""

import logging
import traceback
from typing import Any

from foundation.outages import is_outage

REQUEST_FAULTS = ("Error handling request", "Invalid request")


class PrivateFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record = logging.makeLogRecord({**vars(record), "exc_text": None})
        if request := getattr(record, "request", None):
            # The route stands in for the path, which holds the key of a witness or a crowd worker.
            route = f"/{request.resolver_match.route}" if request.resolver_match else "an unknown route"
            record.msg, record.args = "%s on %s", (getattr(record, "status_code", "Error"), route)
        elif record.name == "gunicorn.error" and str(record.msg).startswith(REQUEST_FAULTS):
            record.msg, record.args = "A request could not be read or answered", ()
        return super().format(record)

    def formatException(self, exc_info: Any) -> str:
        causes = []
        error = exc_info[1]
        while error is not None:
            causes.append("".join(traceback.format_tb(error.__traceback__)) + _describe(error))
            error = error.__cause__
        return "\nwhich led to\n".join(reversed(causes))


def _describe(error: BaseException) -> str:
    """Most messages can quote the data, as a KeyError's or a database constraint's does."""
    name = type(error).__name__
    if isinstance(error, OSError):
        return f"{name}: {error.strerror}"
    if isinstance(error, ImportError | AttributeError | NameError) or is_outage(error):
        return f"{name}: {str(error).partition(chr(10))[0]}"
    return name
