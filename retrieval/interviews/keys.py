"""The secret in a link, for people who have no account."""

import hashlib
import secrets


def new_key() -> str:
    return secrets.token_urlsafe(24)


def digest_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
