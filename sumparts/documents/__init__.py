"""Vectors for sentences and documents: each is the sum of its tokens' rows in one table."""
