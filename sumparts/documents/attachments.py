"""Base64 in a text. It says nothing, and so much of it would make any two texts alike."""

import re
import string
from typing import Any

SHORTEST_LINE = 60
_RUN = f"[A-Za-z0-9+/]{{{SHORTEST_LINE},}}"
_LINES = re.compile(rf"{_RUN}(?:\s+{_RUN})*(?:={{1,2}}|\s+[A-Za-z0-9+/]+={{1,2}})?")
_IN_ALPHABET = bytes(chr(byte) in f"{string.ascii_letters}{string.digits}+/" for byte in range(256))


def _is_base64(run: str) -> bool:
    """A checksum, a gene's sequence, a path or a long name has one case, or few capitals."""
    capitals = len(run) - len(run.encode().translate(None, string.ascii_uppercase.encode()))
    return 4 * capitals > len(run) and not run.isupper() and not run.isalpha()


def may_have_attachments(texts: list[str]) -> bool:
    """Far quicker than the pattern."""
    joined = " ".join(texts).encode(errors="replace")
    return b"\1" * SHORTEST_LINE in joined.translate(_IN_ALPHABET)


def without_attachments(text: str | list[Any]) -> Any:
    if isinstance(text, str):
        if not may_have_attachments([text]):
            return text
        return _LINES.sub(lambda found: " " if _is_base64(found[0]) else found[0], text)
    return [t for t in text if not (isinstance(t, str) and _LINES.fullmatch(t) and _is_base64(t))]
