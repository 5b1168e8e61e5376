"""Saying what a file is when it isn't the text that was expected.

Only for messages. puremagic would name the kind but not the cure, nor know our own files.
"""

import codecs
import re

_EXTRACT = "Extract its text to a .txt file first."
_LEAVE_OUT = "Leave it out of the input."
_DECOMPRESS = "Pass its path with a name that ends in {}, or decompress it first."
_SIGNATURES = [
    (rb"%PDF-\d", "a PDF document", _EXTRACT),
    (rb"\{\\rtf\d", "an RTF document", "Save it as plain text first."),
    (rb"\xd0\xcf\x11\xe0", "a Word or Excel file", "Save it as plain text or CSV first."),
    (
        rb"PK\x03\x04|PK\x05\x06",
        "a zip archive, or a Word or Excel file",
        "Save a document as plain text or CSV first. Give an archive a name that ends in .zip.",
    ),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,9}\0|II\*\0|MM\0\*|RIFF....WEBP", "an image", _LEAVE_OUT),
    (rb"\x1f\x8b", "compressed with gzip", _DECOMPRESS.format(".gz")),
    (rb"BZh\d1AY&SY", "compressed with bzip2", _DECOMPRESS.format(".bz2")),
    (rb"\xfd7zXZ\0", "compressed with xz", _DECOMPRESS.format(".xz")),
    (rb"\x28\xb5\x2f\xfd", "compressed with Zstandard", _DECOMPRESS.format(".zst")),
    (rb"\x04\x22\x4d\x18", "compressed with LZ4", _DECOMPRESS.format(".lz4")),
    (
        rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar(\0| {2}\0)",
        "a tar, 7z or RAR archive",
        "Unpack it first.",
    ),
    (rb"PAR1\x15", "a Parquet file", "Read it with RawText(path, column=...), or --column."),
    (rb"SUMPARTS.\0\0\0", "a sumparts model", "Open it with SumModel.load."),
]
# UTF-32's little-endian mark begins as UTF-16's does.
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
]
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
    for signature, kind, cure in _SIGNATURES:
        if re.match(signature, head, re.DOTALL):
            raise ValueError(f"{name} is not text: it is {kind}. {cure}")
    codec = codecs.lookup(encoding).name
    actual = next((marked for mark, marked in _MARKS if head.startswith(mark)), None)
    if actual is None and not codec.startswith(("utf-16", "utf-32")) and _has_many_nuls(head):
        even, odd = head[::2].count(0), head[1::2].count(0)
        if min(even, odd) > 0.1 * max(even, odd):
            raise ValueError(f"{name} is not {encoding} text: it is a binary file. {_LEAVE_OUT}")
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
