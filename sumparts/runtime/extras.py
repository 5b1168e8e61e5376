"""The one message for a library that is not installed."""


def missing_extra(purpose: str, library: str, extra: str) -> ImportError:
    """The error to raise when `purpose`, such as "Writing Parquet", can't import `library`."""
    return ImportError(
        f'{purpose} needs {library}. In your clone of sumparts, run: pip install ".[{extra}]"'
    )
