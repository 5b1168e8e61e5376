"""Reading and counting in shards, on an executor or on Dask."""
