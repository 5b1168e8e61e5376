"""The counter that suits the user's executor."""

from typing import Any

from sumparts.counts.cluster.counter import ClusterCounter
from sumparts.counts.cluster.dask_counter import DaskCounter
from sumparts.counts.cluster.executors import Cluster
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus


def counter_on(executor: Any, corpus: Corpus, pool: Pool, budget: MemoryBudget) -> ClusterCounter:
    cluster = Cluster(executor)
    return (DaskCounter if cluster.is_dask else ClusterCounter)(corpus, cluster, pool, budget)
