"""How much memory this process has, and may have."""

import ctypes
import re
import sys
from numbers import Real

import psutil

from sumparts.runtime import cgroups

MEGABYTE = 10**6

_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


def parse_limit(limit: float | str | None) -> int | None:
    """Bytes, from a number or from text such as "4GB" (4 × 10⁹) or "512MiB" (512 × 2²⁰)."""
    if limit is None:
        return None
    if isinstance(limit, bool) or not isinstance(limit, str | Real):
        raise TypeError(
            f"memory_limit must be a number of bytes or a size such as '4GB', not {limit!r}."
        )
    size = 0.0
    if not isinstance(limit, str):
        size = float(limit)
    elif match := _SIZE.fullmatch(limit):
        number, prefix, binary = match.groups()
        size = float(number) * (1024 if binary else 1000) ** " kmgt".index((prefix or " ").lower())
    if not 1 <= size < 2**63:
        raise ValueError(f"memory_limit must be a size such as '4GB' or '700MB', not {limit!r}.")
    return round(size)


def resident() -> int:
    return psutil.Process().memory_info().rss


def available() -> int:
    """What the machine has free, or less if a container, a batch job or `ulimit -v` limits us."""
    process = psutil.Process()
    used = process.memory_info()
    left = [limit - used.rss for limit in cgroups.memory_limits()]
    if hasattr(psutil, "RLIMIT_AS") and (addresses := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        left.append(addresses - used.vms)
    return max(0, min([psutil.virtual_memory().available, *left]))


def release_freed() -> None:
    """glibc keeps freed blocks for later, and they count as resident until it is told not to."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
