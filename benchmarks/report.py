"""Tables in Markdown pages. Each has a marked place, which a new run rewrites."""

import argparse
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import gensim
import psutil
from threadpoolctl import threadpool_info

from sumparts import _fast
from sumparts.runtime.saving import replacing

_MARKUP = re.compile(r"[\\`*_\[\]<>|$~&]")


def add_out_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("benchmark-results"), help="a folder")


def as_text(cell: Any) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(cell).split()))


def file_name(name: str) -> str:
    return re.sub(r"[^\w-]+|--+", "-", name)


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    blas = {
        f"{lib['internal_api']} {lib.get('architecture', '')}"
        for lib in threadpool_info()
        if lib["user_api"] == "blas"
    }
    return (
        f"{found[1] if found else platform.processor()}, {psutil.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {_fast.instruction_set()}, "
        f"{', '.join(sorted(blas))}; {platform.system()}, Python {platform.python_version()}, "
        f"gensim {gensim.__version__}"
    )


class Section:
    """A part of a page, between the comments `<!-- name -->` and `<!-- /name -->`.

    It is written to whichever page under `folder` has those marks, or else to the end of
    benchmarks.md in that folder.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name, self.parts = folder, file_name(name), list[str]()

    def text(self, markdown: str) -> "Section":
        self.parts.append(markdown)
        return self

    def table(self, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> "Section":
        lines = [header, ["---"] * len(header), *rows]
        return self.text("\n".join(f"| {' | '.join(map(as_text, row))} |" for row in lines))

    def write(self) -> None:
        body = "\n\n".join([*self.parts, f"Measured on {hardware()}."])
        print(body, end="\n\n")
        begin, end = f"<!-- {self.name} -->", f"<!-- /{self.name} -->"
        self.folder.mkdir(parents=True, exist_ok=True)
        pages = sorted(self.folder.rglob("*.md"))
        marked = [page for page in pages if begin in page.read_text("utf-8")]
        page = marked[0] if marked else self.folder / "benchmarks.md"
        before, _, rest = (page.read_text("utf-8") if page.exists() else "").partition(begin)
        after = rest.partition(end)[2] if marked else "\n\n"
        with replacing(page) as draft:
            Path(draft).write_text(f"{before}{begin}\n{body}\n{end}{after}", "utf-8")
