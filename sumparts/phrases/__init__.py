"""Finding and counting phrases."""
