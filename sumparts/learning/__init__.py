"""From the matrix X to vectors: the warm start, the two losses and their optimiser."""
