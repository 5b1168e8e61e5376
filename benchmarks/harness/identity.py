"""What a figure depends on: the machine, the code and the data."""

import hashlib
import json
import os
import platform
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.harness.jobs import ROOT


@cache
def machine() -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    widest = [label for label in ("AVX-512", "AVX2") if label.lower().replace("-", "") in text]
    parts = [name[1] if name else platform.processor(), *widest[:1], f"{os.cpu_count()} cores"]
    return ", ".join([*parts, platform.system()])


def commit() -> str:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).strip()

    changed = git("status", "--porcelain", "sumparts", "benchmarks")
    return git("rev-parse", "--short", "HEAD") + (" with changes" if changed else "")


@cache
def source_digest() -> str:
    """Unlike the commit, this follows uncommitted changes, and ignores those to the docs."""
    files = sorted((ROOT / "sumparts").rglob("*"))
    return digest([path for path in files if path.suffix in (".py", ".so", ".gz")])


def digest(value: Any) -> str:
    """A short name for plain values and paths. A path stands for its content."""
    text = json.dumps(value, sort_keys=True, default=_content)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _content(path: Path) -> Any:
    if path.is_dir():
        return sorted(path.iterdir())
    return _file_digest(path, path.stat().st_mtime_ns)


@cache
def _file_digest(path: Path, changed_at: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()
