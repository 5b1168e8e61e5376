"""The counter that suits the user's executor, if there is one."""

from typing import Any

from sumparts.counts.cluster.counter import ClusterCounter
from sumparts.counts.cluster.dask_counter import DaskCounter
from sumparts.counts.cluster.executors import Cluster
from sumparts.counts.counters import CorpusCounter
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus


def counter_for(executor: Any, corpus: Corpus, pool: Pool, budget: MemoryBudget) -> CorpusCounter:
    if executor is None:
        return CorpusCounter(corpus, pool, budget)
    cluster = Cluster(executor)
    return (DaskCounter if cluster.is_dask else ClusterCounter)(corpus, cluster, pool, budget)
