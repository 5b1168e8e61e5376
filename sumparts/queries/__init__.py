"""What trained vectors answer."""
