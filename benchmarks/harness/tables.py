"""Tables, and their places in the docs."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.harness.identity import commit, machine
from benchmarks.harness.jobs import Run

NOT_MEASURED = "not measured"
_MARKUP = re.compile(r"[\\`*_\[\]<>|$~&]")

Cells = dict[str, str]  # by column


@dataclass(frozen=True)
class Table:
    """Rows by their labels. A row that is None was not measured.

    `note` is a line of Markdown for figures that fit no cell, and `figure` one of Matplotlib's.
    """

    rows: Mapping[str, Cells | None]
    corner: str = ""
    note: str = ""
    figure: Any = None

    @classmethod
    def of_figures(cls, figures: Cells, title: str) -> "Table":
        """A figure on each row."""
        return cls({label: {title: figure} for label, figure in figures.items()})

    @classmethod
    def of_runs(
        cls, runs: Mapping[str, Mapping[str, Run | None]], cell: Callable[[Run], str], corner: str
    ) -> "Table":
        """A cell for each run, by row and then by column."""
        rows = {
            label: {column: cell(run) if run else NOT_MEASURED for column, run in own.items()}
            for label, own in runs.items()
        }
        return cls(rows, corner)

    def __str__(self) -> str:
        columns = list({column: 0 for cells in self.rows.values() for column in cells or ()})
        lines = [[self.corner, *columns], ["---"] * (len(columns) + 1)]
        for label, cells in self.rows.items():
            if cells is None:
                cells = dict.fromkeys(columns[:1], NOT_MEASURED)
            lines.append([label, *(cells.get(column, "") for column in columns)])
        text = "\n".join(f"| {' | '.join(map(_as_text, line))} |" for line in lines)
        return f"{text}\n\n{self.note}".rstrip()


def _as_text(cell: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(cell.split()))


def write_table(folder: Path, name: str, table: Table) -> None:
    """Between `<!-- name -->` and `<!-- /name -->`, or else at the end of the topic's page."""
    begin, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    marked = (page for page in sorted(folder.glob("*.md")) if begin in page.read_text("utf-8"))
    page = next(marked, folder / f"{name.partition('.')[0]}.md")
    text = page.read_text("utf-8") if page.exists() else ""
    if begin not in text:
        text += f"\n{begin}{end}\n"
    before, _, rest = text.partition(begin)
    if end not in rest:
        raise ValueError(f"{page} has {begin}, but no {end} after it.")
    parts = [str(table), f"Measured on {machine()}, at commit {commit()}."]
    if table.figure:
        (folder / "figures").mkdir(exist_ok=True)
        table.figure.savefig(folder / "figures" / f"{name}.png", dpi=100)
        parts.insert(1, f"![{table.figure.get_suptitle()}](figures/{name}.png)")
    body = "\n\n".join(parts)
    page.write_text(f"{before}{begin}\n{body}\n{end}{rest.partition(end)[2]}", "utf-8")
