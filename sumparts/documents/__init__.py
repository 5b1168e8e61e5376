"""Vectors for sentences and documents: each is the sum of its terms' rows in one table."""
