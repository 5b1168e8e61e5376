"""Multi-word terms: finding them, counting their contexts, and their own vectors."""
