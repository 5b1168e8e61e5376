"""Opening files, saving them safely, and the container that models are kept in."""
