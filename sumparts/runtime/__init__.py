"""Threads, memory and files: what every step runs on."""
