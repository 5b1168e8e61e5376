"""Co-occurrence and phrase counts, on one machine or many, and their weighting."""
