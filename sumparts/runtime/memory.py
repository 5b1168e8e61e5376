"""How much memory this process has, and may have."""

import ctypes
import os
import re
import sys
import tempfile
from functools import cache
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


@cache
def is_in_memory(folder: str) -> bool:
    """Whether the folder's files take up memory, as on tmpfs."""
    if sys.platform != "linux":
        return False
    path = os.path.join(os.path.realpath(folder), "")
    mounts = {os.path.join(m.mountpoint, ""): m.fstype for m in psutil.disk_partitions(all=True)}
    nearest = max(filter(path.startswith, mounts), key=len, default="")
    return mounts.get(nearest) in ("tmpfs", "ramfs")


def temp_folder(chosen: str | os.PathLike[str] | None = None) -> str:
    """Where large temporary files go. Many systems keep /tmp in memory, and /var/tmp on disk."""
    folder = os.fspath(chosen or tempfile.gettempdir())
    is_default = folder == "/tmp" and not chosen and "TMPDIR" not in os.environ
    if is_default and is_in_memory(folder) and os.access("/var/tmp", os.W_OK):
        return "/var/tmp"
    return folder


def release_freed() -> None:
    """glibc keeps freed blocks for later, and they count as resident until it is told not to."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
