"""The token in the workbench's address, and how a tab that is still open learns the next one.

Each start has a new token, so an old address is worth nothing. The token is a keyed hash of the port and a random salt.
A refused request is told the salt, and only a page that was given the key can work the token out from it.
"""

import hmac
import os
import secrets
from contextlib import suppress
from pathlib import Path

KEY_BYTES = 32
TOKEN_DIGITS = 40  # in hexadecimal, so 160 bits. page/server.js has the same number
_OTHERS_RIGHTS = 0o077 if os.name == "posix" else 0  # Windows has no such bits


class Token:
    def __init__(self, folder: Path, port: int) -> None:
        self.key, self.salt = _lasting_key(folder / "key"), secrets.token_hex(16)
        self.text = hmac.new(self.key.encode(), f"{port} {self.salt}".encode(), "sha256").hexdigest()[:TOKEN_DIGITS]

    def matches(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), self.text.encode())


def _lasting_key(path: Path) -> str:
    """Read the stored key, or make and store a new one. A key that others could have read is replaced.

    If the key cannot be stored, it lasts only for this start.
    """
    with suppress(OSError, ValueError):
        if not path.stat().st_mode & _OTHERS_RIGHTS and len(key := path.read_text("ascii")) == 2 * KEY_BYTES:
            return key
    key = secrets.token_hex(KEY_BYTES)
    with suppress(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="ascii") as file:
            file.write(key)
    return key
