"""What every topic shares: data, caches, timed runs, peers and tables.

A `--baseline` imports this package too, so it uses only the public names of sumparts.
"""

from benchmarks.harness.bench import Bench
from benchmarks.harness.jobs import Job, Run
from benchmarks.harness.tables import NOT_MEASURED, Cells, Table

__all__ = ["NOT_MEASURED", "Bench", "Cells", "Job", "Run", "Table"]
