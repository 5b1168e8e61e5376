import pytest

from sumparts.runtime import cgroups, memory, pool


@pytest.fixture
def kernel_files(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(pool, "cpu_count", lambda: 64)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


@pytest.mark.parametrize(
    ("membership", "limited", "unlimited"),
    [
        ("0::/slurm/job/task", "slurm/job/memory.max", "slurm/job/task/memory.max"),
        ("0::/slurm/job", "slurm/job/memory.high", "slurm/job/memory.max"),
        ("0::/as/the/host/names/it", "memory.max", "memory.high"),
        ("4:memory:/job/task\n0::/", "memory/job/memory.limit_in_bytes", "memory.max"),
    ],
)
def test_a_memory_limit_anywhere_above_us(kernel_files, membership, limited, unlimited):
    limit = memory.resident() + 100 * memory.MEGABYTE
    kernel_files(
        {"membership": membership, limited: limit, unlimited: "max", "other/memory.max": 1}
    )
    assert memory.available() == pytest.approx(100 * memory.MEGABYTE, rel=0.2)


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 64),
        ({"membership": "0::/a/b", "a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ({"membership": "1:cpu,cpuacct:/a", "cpu/a/cpu.cfs_quota_us": 2000}, 2),
        ({"membership": "1:cpu,cpuacct:/a", "cpu/a/cpu.cfs_quota_us": -1}, 64),
    ],
)
def test_a_cpu_quota_anywhere_above_us(kernel_files, files, cores):
    kernel_files({"cpu/a/cpu.cfs_period_us": 1000, **files})
    assert (pool.worker_count(-1), pool.worker_count(9)) == (cores, 9)
