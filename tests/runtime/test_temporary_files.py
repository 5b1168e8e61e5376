"""Temporary files that are kept in memory count as memory."""

import numpy as np
import pytest

from sumparts.runtime import cgroups, memory
from sumparts.runtime.budget import MemoryBudget


def test_files_in_memory_use_up_a_containers_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    (tmp_path / "memory.max").write_text("1000\n")
    (tmp_path / "memory.stat").write_text("anon 5\nshmem 300\nshmem_thp 900\n")
    assert set(cgroups.memory_limits()) == {700}


def test_spilling_into_full_memory_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "is_in_memory", lambda folder: True)
    assert MemoryBudget(None, tmp_path).set_aside(np.zeros(1 << 22)).is_in_memory
    monkeypatch.setattr(memory, "available", lambda: 0)
    with pytest.raises(OSError, match=r"temp_dir.*kept in memory"):
        MemoryBudget(1, tmp_path).keep(np.zeros(10))
