"""Starting from vectors that the user brings."""
