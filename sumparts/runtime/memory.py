"""How much memory this process has, and may have."""

import ctypes
import re
import sys
from numbers import Real
from pathlib import Path

import psutil

MEGABYTE = 10**6

_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def parse_limit(limit: float | str | None) -> int | None:
    """Bytes, from a number or from text such as "4GB" (4 × 10⁹) or "512MiB" (512 × 2²⁰)."""
    if limit is None:
        return None
    if isinstance(limit, bool) or not isinstance(limit, str | Real):
        raise TypeError(f"memory_limit must be bytes or text such as '4GB', not {limit!r}")
    size = 0.0
    if not isinstance(limit, str):
        size = float(limit)
    elif match := _SIZE.fullmatch(limit):
        number, prefix, binary = match.groups()
        size = float(number) * (1024 if binary else 1000) ** " kmgt".index((prefix or " ").lower())
    if not 1 <= size < 2**63:
        raise ValueError(f"memory_limit must be a size such as '4GB' or '700MB', not {limit!r}")
    return round(size)


def resident() -> int:
    return psutil.Process().memory_info().rss


def available() -> int:
    """What the machine has free, or what a container's limit leaves."""
    free = psutil.virtual_memory().available
    for path in map(Path, _CONTAINER_LIMITS):
        if path.exists() and (limit := path.read_text().strip()).isdigit():
            free = min(free, int(limit) - resident())
    return free


def release_freed() -> None:
    """glibc keeps freed blocks for later, and they count as resident until it is told not to."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
