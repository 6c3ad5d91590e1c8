"""Reading SEMFACE_* variables, with errors that name the variable."""

import math
import os
from urllib.parse import SplitResult, urlsplit


def text(name: str, default: str = "") -> str:
    return os.environ.get(f"SEMFACE_{name}", "").strip() or default


def number(name: str, default: float) -> float:
    try:
        value = float(text(name, str(default)))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise SystemExit(f"SEMFACE_{name} must be a number, 0 or more, such as {default}.")
    return value


def address(name: str, *schemes: str) -> SplitResult | None:
    if not text(name):
        return None
    parts = urlsplit(text(name))
    if parts.scheme not in schemes:
        # The value may hold a password, so it is not repeated.
        raise SystemExit(f"SEMFACE_{name} must start with {' or '.join(f'{one}://' for one in schemes)}.")
    return parts
