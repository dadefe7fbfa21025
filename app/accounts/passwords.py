"""Hashes and checks passwords and tokens, for `Accounts` and `Team`."""

import hashlib
import threading
from typing import Annotated, Any

from pydantic import AfterValidator

LENGTHS = range(8, 1025)

# OWASP's minimum for Argon2id. Each hash takes 19 MB, so only a few run at once.
_costs: dict[str, Any] = {"time_cost": 2, "memory_cost": 19 * 1024, "parallelism": 1}
_hashing = threading.Semaphore(4)


def _acceptable(text: str) -> str:
    if len(text) not in LENGTHS:
        raise ValueError(f"Use {LENGTHS[0]} to {LENGTHS[-1]} characters.")
    return text


Password = Annotated[str, AfterValidator(_acceptable)]


def hash_of(password: str) -> str:
    from argon2 import PasswordHasher

    with _hashing:
        return PasswordHasher(**_costs).hash(password)


def matches(password_hash: str, password: str) -> bool:
    import argon2

    try:
        with _hashing:
            if password_hash.startswith("$2"):
                import bcrypt

                # A hash from Open WebUI, which was made of the first 72 bytes.
                return bcrypt.checkpw(password.encode()[:72], password_hash.encode())
            return argon2.PasswordHasher().verify(password_hash, password)
    except (argon2.exceptions.VerificationError, ValueError):
        return False


def fingerprint(token: str) -> str:
    """Tokens are long and random, so a quick hash is enough to store them by."""
    return hashlib.sha256(token.encode()).hexdigest()
