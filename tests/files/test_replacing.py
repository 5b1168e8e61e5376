"""Outputs change together or not at all, and are never more readable than before."""

import io
import os
import sys
from pathlib import Path

import pytest

from sumparts.files.saving import open_output, replacing, together


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def write_all(folder, content):
    with together():
        with replacing(folder / "main") as draft:
            for suffix in ("", ".side", f".{content.decode()}"):
                Path(draft + suffix).write_bytes(content)
        with replacing(folder / "tree", folder=True) as draft:
            os.mkdir(draft)
            Path(draft, content.decode()).write_bytes(content)
        with open_output(folder / "last") as file:
            file.write(content)


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
@pytest.mark.parametrize("step", range(6))
def test_a_failure_at_any_move_puts_everything_back(tmp_path, monkeypatch, step, error):
    write_all(tmp_path, b"old")
    before, steps = contents(tmp_path), iter(range(100))

    def failing(source, target, replace=os.replace):
        if next(steps) == step:
            raise error("stopped")
        replace(source, target)

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises(error, match="stopped"):
        write_all(tmp_path, b"new")
    assert contents(tmp_path) == before
    write_all(tmp_path, b"new")
    assert [name for name, old in contents(tmp_path).items() if old != b"new"] == ["main.old"]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such permissions")
def test_drafts_and_side_files_are_as_private_as_the_target(tmp_path):
    (target := tmp_path / "main").touch(0o600)
    with replacing(target) as draft:
        assert Path(draft).parent.stat().st_mode & 0o077 == 0
        Path(draft).touch()
        Path(f"{draft}.side").touch()
    assert [file.stat().st_mode & 0o777 for file in tmp_path.iterdir()] == [0o600, 0o600]


def test_a_file_that_takes_a_little_at_a_time_gets_it_all():
    class Slow(io.RawIOBase):
        taken = b""

        def write(self, data):
            self.taken += bytes(data[:3])
            return len(data[:3])

    with open_output(slow := Slow()) as file:
        file.write(b"the whole text")
    assert slow.taken == b"the whole text"


def test_a_failed_append_adds_nothing(tmp_path):
    (path := tmp_path / "a").write_bytes(b"old")
    with pytest.raises(KeyError), open_output(path, append=True) as file:
        file.write(b" lost")
        raise KeyError
    with open_output(path, append=True) as file:
        file.write(b" new")
    assert contents(tmp_path) == {"a": b"old new"}
