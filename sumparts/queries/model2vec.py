"""model2vec's folder, which sentence-transformers loads too. Both take the mean of tokens' rows.

The tokeniser puts a mark on each side of a word, so that "catalogue" is never read as "cat". It
then takes the fewest tokens: known words whole, others in pieces, and as a last resort bytes.
"""

import json
import os
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import regex
from scipy import sparse

from sumparts.arrays import Array, Key, PathLike, offsets_of, set_lengths
from sumparts.files.opening import local_path
from sumparts.files.saving import open_output, together
from sumparts.queries.filling import word_counts
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.blas import serial_blas
from sumparts.text.rules import NUMBER
from sumparts.text.tokenizer import Tokenizer, default_for

_START, _END = "▁", "▂"
_LETTER = r"[\p{L}\p{M}\p{N}_]"
# Thai, Lao, Burmese, Khmer, kana and Chinese have no spaces, so the vocabulary finds their words.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]"
_BASE64 = "[A-Za-z0-9+/]"
_ATTACHMENT = f"(?<!{_BASE64})(?={_BASE64}{{60}})(?={_BASE64}*[a-z][A-Z]{{2}}){_BASE64}+=*", " "
_CLEANING = [(f"[{_START}{_END}\u200b]", " "), ("[\xad\ufeff]", ""), ("’", "'"), ("‐", "-")]
_MARKING = [
    (f"(?={_LETTER})(?!{_UNSPACED})(?:(?<!{_LETTER})|(?<={_UNSPACED}))", _START),
    (f"(?<={_LETTER})(?<!{_UNSPACED})(?:(?!{_LETTER})|(?={_UNSPACED}))", _END),
    (rf"(?<={_END})[-/.:,=&+|\\@]+(?={_START})", ""),  # an unknown compound is its parts
]
MOST_PIECES, MOST_STEMS = 32_000, 16_000
_LONGEST_STEM, _LONGEST_PIECE, _USUAL_WORD = 9, 4, 8  # characters, with the marks
_SIF_A = 1e-3
_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
    {
        "idx": 1,
        "name": "1",
        "path": "1_Normalize",
        "type": "sentence_transformers.models.Normalize",
    },
]
# Without max_length, model2vec would read only a text's first 512 tokens.
_CONFIG = {"model_type": "model2vec", "normalize": True, "max_length": None, "made_by": "sumparts"}


def is_export(folder: PathLike) -> bool:
    config = Path(folder, "config.json")
    return config.is_file() and b'"made_by": "sumparts"' in config.read_bytes()


def _steps(tokenizer: Tokenizer, skips_attachments: bool) -> list[Any]:
    """A normaliser's steps: the name of one, or a pattern and what replaces it."""
    steps: list[Any] = ["NFKC", *_CLEANING, *[_ATTACHMENT] * skips_attachments]
    if tokenizer.lowercase:
        steps += [("İ", "i"), "Lowercase", ("ς", "σ")]
    return steps + [(r"\p{Nd}+", NUMBER)] * (tokenizer.rule == "paper")


def _entries(words: Sequence[Key], steps: list[Any]) -> dict[str, int]:
    """Each word as the tokeniser will see it, and its place. The first of two spellings wins."""
    texts = [str(word).encode(errors="replace").decode() for word in words]
    has_no_space = [len(text.split()) == 1 for text in texts]
    lines = "\n".join(text if fits else "" for text, fits in zip(texts, has_no_space, strict=True))
    for step in steps:
        if step == "NFKC":
            lines = unicodedata.normalize(step, lines)
        elif step == "Lowercase":
            lines = NUMBER.join(part.lower() for part in lines.split(NUMBER))
        else:
            lines = regex.sub(*step, lines)
    changed = lines.split("\n")
    for pattern, replacement in _MARKING:
        lines = regex.sub(pattern, replacement, lines)
    marked, entries = lines.split("\n"), dict[str, int]()
    for place in sorted(range(len(texts)), key=lambda place: changed[place] != texts[place]):
        if len(marked[place].split()) == 1:
            entries.setdefault(marked[place], place)
    return entries


def _stem_of(entry: str) -> list[str]:
    """A word without its end mark, which the longer words that start with it can use."""
    return [entry[:-1]] * (entry.endswith(_END) and entry[1:-1].isalpha() and len(entry) > 5)


def _pieces_of(entry: str) -> list[str]:
    if entry.count(_START) > 1:
        return []
    ends = range(2, min(_LONGEST_STEM, len(entry) - 1) + 1)
    inner = product(range(len(entry)), range(1, _LONGEST_PIECE + 1))
    pieces = [*(entry[:end] for end in ends), *(entry[i : i + n] for i, n in inner)]
    return list(dict.fromkeys(pieces + _stem_of(entry)))


def _quiet_noise(count: int, rows: Array) -> Array:
    """Random rows in the half of the directions that texts use least, where they disturb least."""
    by_zipf = rows[:MOST_PIECES] / np.sqrt(100 + np.arange(len(rows))[:MOST_PIECES, None])
    with serial_blas():
        directions = np.linalg.eigh(by_zipf.T @ by_zipf)[1][:, : (rows.shape[1] + 1) // 2]
        noise = np.random.default_rng(0).standard_normal((count, directions.shape[1]), np.float32)
        return noise @ directions.T.astype(np.float32)


def _pieces(entries: list[str], rows: Array, own: float) -> tuple[list[str], Array]:
    """A piece's row is the mean of the words that have it, and a random part of weight `own`.

    By that part, two texts with the same unknown word are alike. A number is little else.
    """
    of_entries = list(map(_pieces_of, entries))
    common = Counter(piece for pieces in of_entries for piece in pieces).most_common(MOST_PIECES)
    always = [
        *string.ascii_letters,
        *(f"{n:0{size}}" for size in (1, 2, 3) for n in range(10**size)),
    ]
    taken = {*entries, _START, _END, "[UNK]"}
    stems = [stem for entry in entries[:MOST_STEMS] for stem in _stem_of(entry)]
    pieces = [p for p in dict.fromkeys([*always, *dict(common), *stems]) if p not in taken]
    pieces += [f"<0x{byte:02X}>" for byte in range(256)]
    place_of = {piece: place for place, piece in enumerate(pieces)}
    places = [[place_of[p] for p in some if p in place_of] for some in of_entries]
    ids, offsets = [place for some in places for place in some], offsets_of([*map(len, places)])
    has = sparse.csr_matrix((np.ones(len(ids), np.float32), ids, offsets), (len(rows), len(pieces)))
    lengths = np.linalg.norm(rows, axis=1)
    # A few words say little of a piece, unless it is the whole of one.
    counts = np.bincount(ids, None, len(pieces)) + [piece + _END not in taken for piece in pieces]
    means = has.T @ set_lengths(rows.copy(), 1) / counts.clip(1)[:, None]
    shares = np.array([1 if piece[:3] == "<0x" else len(piece) for piece in pieces]) / _USUAL_WORD
    noise = _quiet_noise(len(pieces), rows)
    is_number = [any(map(str.isdigit, piece)) for piece in pieces]
    set_lengths(noise, np.where(is_number, 1, own) * shares.clip(max=0.75) ** 0.5)
    means = means * (2.4 * shares).clip(max=1.2)[:, None] + noise
    rare_length = np.median(lengths[len(lengths) // 2 :]) if len(lengths) else 1
    return pieces, (rare_length * means).astype(np.float32)


def _tokenizer_json(vocabulary: list[tuple[str, float]], steps: list[Any]) -> dict[str, Any]:
    normalizers = [
        {"type": step}
        if isinstance(step, str)
        else {"type": "Replace", "pattern": {"Regex": step[0]}, "content": step[1]}
        for step in [*steps, *_MARKING]
    ]
    # So that no mark is inserted at the very start, where it would have no place in the text.
    normalizers.insert(len(steps), {"type": "Prepend", "prepend": " "})
    return {
        "version": "1.0",
        **dict.fromkeys(["truncation", "padding", "post_processor", "decoder"]),
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "Unigram", "unk_id": 0, "vocab": vocabulary, "byte_fallback": True},
    }


def save_model2vec(
    folder: PathLike,
    words: Sequence[Key],
    rows: Array,
    tokenizer: Tokenizer,
    own: float,
    skips_attachments: bool = False,
) -> None:
    """`words` come commonest first, and their `rows` include their weights.

    Nothing but those words is spelt out. Other files in the folder stay.
    """
    if (local := local_path(folder)) is None:
        raise ValueError(f"model2vec's format is a folder on this machine, not {folder}.")
    steps = _steps(tokenizer, skips_attachments)
    entries = _entries(words, steps)
    rows = np.array(rows[np.array([*entries.values()], np.int64)], np.float32)
    pieces, piece_rows = _pieces(list(entries), rows, own)
    # sentence-transformers counts the unknown token in its mean, so that row is zero too.
    silent = ["[UNK]", _START, _END]
    vocabulary = [(token, -15.0) for token in silent]
    vocabulary += [(e, round(-10 - 0.1 * np.log(1 + place), 3)) for e, place in entries.items()]
    vocabulary += [(piece, -15.0 + 0.01 * len(piece) ** 2) for piece in pieces]
    tables = np.zeros((len(silent), rows.shape[1]), np.float32), rows, piece_rows
    tensor = {"dtype": "F32", "shape": [len(vocabulary), rows.shape[1]]}
    tensor["data_offsets"] = [0, sum(table.nbytes for table in tables)]
    header = json.dumps({"embeddings": tensor}).encode()
    header += b" " * (-len(header) % 8)
    texts = {
        "tokenizer.json": _tokenizer_json(vocabulary, steps),
        "config.json": _CONFIG | {"hidden_dim": rows.shape[1]},
        "modules.json": _MODULES,
    }
    os.makedirs(local, exist_ok=True)
    with together():
        with open_output(Path(local, "model.safetensors")) as file:
            file.write(len(header).to_bytes(8, "little") + header)
            for table in tables:
                file.write(table.astype("<f4", copy=False).tobytes())
        for name, content in texts.items():
            with open_output(Path(local, name)) as file:
                file.write(json.dumps(content, ensure_ascii=False).encode())


def check_folder(folder: PathLike, format: str) -> None:
    """Another model's files have the same names as ours."""
    if format != "model2vec":
        raise ValueError(f"format must be 'model2vec', not {format!r}. See also `sumparts export`.")
    local = local_path(folder)
    if local and os.path.isdir(local) and os.listdir(local) and not is_export(local):
        raise FileExistsError(f"{folder} holds other files than an export. Name a new folder.")


def export_words(wv: PhraseVectors, folder: PathLike) -> None:
    """With the weights of `compose(text, weighting="sif")`, which suit sentences."""
    if wv.whole_keys:
        raise ValueError("model2vec's format is for text, and these are the vectors of items.")
    if (counts := word_counts(wv)) is None:
        counts = 1 / np.arange(1, len(wv) + 1)  # Zipf's law
    weights = (_SIF_A / (_SIF_A + counts / counts.sum())).astype(np.float32)
    spelt = "".join(map(str, wv.index_to_key)).replace(NUMBER, "")
    has_capitals = spelt != spelt.lower()
    tokenizer = wv.tokenizer or Tokenizer(default_for(wv.key_to_index).rule, not has_capitals)
    save_model2vec(folder, wv.index_to_key, wv.vectors * weights[:, None], tokenizer, own=0.5)
