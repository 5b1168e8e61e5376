"""Threads and memory: what every step runs on."""
