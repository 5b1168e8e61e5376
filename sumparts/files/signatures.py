"""Saying what a file is when it isn't the text that was expected.

Not puremagic, which takes text that begins "BMI" for an image and "MZ twins" for a program.
"""

import codecs
import re

_CONVERT = "Save its text as .txt or .csv first."
_RENAME = "Give it a name that ends in {}, or unpack it first.".format
_SIGNATURES = {
    rb"%PDF-\d": f"a PDF document. {_CONVERT}",
    rb"\{\\rtf\d": f"an RTF document. {_CONVERT}",
    rb"\xd0\xcf\x11\xe0": f"a Word or Excel file. {_CONVERT}",
    rb"PK\x03\x04": f"a Word or Excel file, or else a zip archive not named .zip. {_CONVERT}",
    rb"\x89PNG|\xff\xd8\xff": "an image. Leave it out of the input.",
    rb"\x1f\x8b": f"compressed with gzip. {_RENAME('.gz')}",
    rb"BZh\d1AY&SY": f"compressed with bzip2. {_RENAME('.bz2')}",
    rb"\xfd7zXZ\0": f"compressed with xz. {_RENAME('.xz')}",
    rb"\x28\xb5\x2f\xfd": f"compressed with Zstandard. {_RENAME('.zst')}",
    rb"\x04\x22\x4d\x18": f"compressed with LZ4. {_RENAME('.lz4')}",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar( {2})?\0": "a tar, 7z or RAR archive. Unpack it first.",
    rb"PAR1\x15": "a Parquet file. Read it with RawText(path, column=...), or --column.",
    rb"SUMPARTS.\0\0\0": "a sumparts model. Open it with SumModel.load.",
}
# Byte-order marks. UTF-32's little-endian one begins as UTF-16's does.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8": (codecs.BOM_UTF8,),
}
_MOST_NUL_RUNS_PER_BYTE = 0.04


def _encoding_option(encoding: str) -> str:
    return f"encoding={encoding!r} in Python, --encoding {encoding} on the command line"


def undecodable(name: str, encoding: str) -> ValueError:
    if codecs.lookup(encoding).name.startswith("utf-8"):
        example = f"that of older Windows programs ({_encoding_option('cp1252')})"
    else:
        example = f"the usual one ({_encoding_option('utf-8')})"
    return ValueError(f"{name} is not {encoding} text. Name its encoding, such as {example}.")


def check_is_text(name: str, head: bytes, encoding: str) -> None:
    """Refuse a file whose first bytes show that it can't be text in `encoding`."""
    for signature, kind in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            raise ValueError(f"{name} is not text: it is {kind}")
    codec = codecs.lookup(encoding).name
    actual = next((marked for marked, marks in _MARKS.items() if head.startswith(marks)), None)
    if actual is None and not codec.startswith(("utf-16", "utf-32")) and _has_many_nuls(head):
        even, odd = head[::2].count(0), head[1::2].count(0)
        if min(even, odd) > 0.1 * max(even, odd):
            raise ValueError(f"{name} is not {encoding} text: it is a binary file. Leave it out.")
        actual = "utf-16-be" if even > odd else "utf-16-le"
    if actual and not codec.startswith(actual):
        raise ValueError(
            f"{name} is not {encoding} text: it seems to be {actual.upper()}. "
            f"Name that encoding ({_encoding_option(actual)})."
        )


def _has_many_nuls(head: bytes) -> bool:
    """Whether it has more NUL bytes than the stray ones that logs and scraped text do."""
    runs = len(re.findall(rb"\0+", head))
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return runs > 0
    return runs > max(2, _MOST_NUL_RUNS_PER_BYTE * len(head))
