"""The steps in order: counting, training and inference."""
