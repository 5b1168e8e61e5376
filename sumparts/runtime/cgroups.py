"""The limits that a container or a batch scheduler sets, through Linux's control groups.

psutil reads none of them, and joblib only the CPU quota of the topmost group.
"""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MEMBERSHIP = Path("/proc/self/cgroup")
ROOT = Path("/sys/fs/cgroup")


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except (OSError, UnicodeError):  # most of these files are absent on most machines
        return ""


def _folders(controller: str) -> Iterator[Path]:
    """This process's groups and all those above them, since a limit on any of them binds it."""
    yield from (ROOT, ROOT / controller)
    for line in _read(MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        # Version 1 has a tree for each controller. Version 2 has one tree, and names none.
        if not controllers or controller in controllers.split(","):
            group = PurePosixPath(path.lstrip("/"))
            tree = ROOT / controller if controllers else ROOT
            yield from (tree / folder for folder in (group, *group.parents)[:-1])


def memory_limits() -> Iterator[int]:
    """In bytes, less what files in memory (tmpfs) take up, which no process counts as its own."""
    for folder in _folders("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            if (limit := _read(folder / name).strip()).isdigit():
                files = re.findall(r"(?m)^(?:total_)?shmem (\d+)$", _read(folder / "memory.stat"))
                yield int(limit) - max(map(int, files), default=0)


def cpu_quotas() -> Iterator[int]:
    """In cores, rounded up."""
    for folder in _folders("cpu"):
        texts = (_read(folder / f"cpu.{name}") for name in ("max", "cfs_quota_us", "cfs_period_us"))
        numbers = " ".join(texts).split()
        if len(numbers) == 2 and all(map(str.isdigit, numbers)):
            yield -(-int(numbers[0]) // int(numbers[1]))
