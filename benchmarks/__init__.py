"""The benchmarks: `python -m benchmarks TOPIC --data DIR`.

Every folder here but `harness` is a topic. Its `__init__.py` has:

- `TABLES`: by name, a function from a `Bench` to a `Table`.
- `NEEDS`, if it can't run without optional packages: their import names.
- `make_up_data(folder)`, if `--smoke` needs more files than `harness/made_up.py` writes.
"""
