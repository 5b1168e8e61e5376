import sys

# The benchmarks measure memory with the resource module, which Windows lacks.
collect_ignore_glob = ["*.py"] if sys.platform == "win32" else []
