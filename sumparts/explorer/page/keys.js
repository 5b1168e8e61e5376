// Finding keys by what people type: in any case, without accents, unfinished or mistyped.

const ACCENTS = /[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]/g;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/u;
const NEEDLESS_SPACE = new RegExp(` ?([-'’./]|${UNSPACED.source}) ?`, "gu");
const LETTERS_PER_ERROR = 3;
const PLAIN = /^[a-z0-9]*$/;

function folded(text) {
  if (PLAIN.test(text)) return text;
  const bare = text.normalize("NFKD").replace(ACCENTS, "").normalize("NFC");
  return bare.toLowerCase().replace(/\s+/g, " ").trim();
}

/** A term's key has spaces between all its tokens, where people type none. */
function squeezed(text) {
  return text.includes(" ") ? text.replace(NEEDLESS_SPACE, "$1") : text;
}

/** Insertions, deletions, replacements and swaps of letters. Above `most`, it is Infinity. */
function editDistance(first, second, most) {
  const lengthGap = Math.abs(first.length - second.length);
  if (lengthGap > most) return Infinity;
  let same = 0;
  while (same < first.length && first[same] === second[same]) same++;
  if (same === first.length || same === second.length) return lengthGap;
  if (!most) return Infinity;
  const after = (i, j) => 1 + editDistance(first.slice(same + i), second.slice(same + j), most - 1);
  const swapped = first[same] === second[same + 1] && first[same + 1] === second[same];
  return Math.min(after(1, 1), after(1, 0), after(0, 1), swapped ? after(2, 2) : Infinity);
}

/** The letters of a text as 32 bits. An edit adds at most one of them, and removes at most one. */
function letterSet(text) {
  let letters = 0;
  for (let i = 0; i < text.length; i++) letters |= 1 << text.charCodeAt(i);
  return letters;
}

function hasMoreBits(bits, most) {
  for (let i = 0; i < most; i++) bits &= bits - 1;
  return bits !== 0;
}

class KeyIndex {
  constructor({ keys, texts }) {
    this.keys = keys;
    this.texts = texts?.map((text) => text.toLowerCase()) ?? [];
    this.spellings = keys.map((key) => squeezed(folded(key)));
    this.byKey = new Map();
    this.bySpelling = new Map();
    // Backwards, so that the most frequent of those that are spelt alike is the one that stays.
    for (let row = keys.length - 1; row >= 0; row--) {
      this.byKey.set(keys[row], row);
      this.bySpelling.set(this.spellings[row], row);
    }
  }

  /** The row of a key, or undefined. */
  find(text) {
    const exact = this.byKey.get(text) ?? this.byKey.get(text.toLowerCase());
    if (exact !== undefined) return exact;
    const row = this.bySpelling.get(squeezed(folded(text)));
    // "north - south" is a sum, even if "north-south" is a key.
    return row !== undefined && text.includes(" - ") && !this.keys[row].includes(" - ")
      ? undefined
      : row;
  }

  /** The rows that are at most `edits` typing errors away, or fewer for a short text. The nearest
   * and most frequent come first. With `unfinished`, it is enough that a key begins so. */
  nearSpellings(text, edits = 2, unfinished = false) {
    const typed = squeezed(folded(text));
    const most = Math.min(edits, Math.floor(typed.length / LETTERS_PER_ERROR));
    const letters = letterSet(typed);
    this.letterSets ??= new Int32Array(this.spellings.map(letterSet));
    const byDistance = [[], [], []];
    for (let row = 0; row < this.keys.length; row++) {
      if (hasMoreBits(letters & ~this.letterSets[row], most)) continue;
      const key = unfinished ? this.spellings[row].slice(0, typed.length) : this.spellings[row];
      const distance = editDistance(typed, key, most);
      if (distance <= most) byDistance[distance].push(row);
    }
    return byDistance.flat();
  }

  /** The keys that the text may be meant for, the likeliest first. */
  complete(text, count) {
    const typed = squeezed(folded(text));
    if (!typed) return [];
    const [laterWord, lowered] = [` ${typed}`, text.toLowerCase()];
    const rowsWhere = (candidates, fits) => {
      const rows = [];
      for (let row = 0; row < candidates.length && rows.length < count; row++) {
        if (fits(candidates[row])) rows.push(row);
      }
      return rows;
    };
    const searches = [
      () => [this.find(text) ?? []].flat(),
      () => rowsWhere(this.spellings, (key) => key.startsWith(typed)),
      () => rowsWhere(this.spellings, (key) => key.includes(laterWord)),
      () => this.nearSpellings(text, 1),
      () => rowsWhere(this.spellings, (key) => key.includes(typed)),
      () => rowsWhere(this.texts, (snippet) => snippet.includes(lowered)),
      () => this.nearSpellings(text, 1, true),
      () => this.nearSpellings(text, 2),
    ];
    const found = new Set();
    for (const search of searches) {
      if (found.size < count) search().forEach((row) => found.add(row));
    }
    return [...found].slice(0, count);
  }
}
