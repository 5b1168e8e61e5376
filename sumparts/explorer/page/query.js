// From what was typed to the parts of a sum. A part is a key, or the words of a phrase.

const SIGNS = new Map([["+", 1], ["-", -1], ["−", -1], ["–", -1]]);
const CODE = /^[a-z]+[-_.]?\d[-\w.]*$/i; // such as il-6, which is not the phrase "il 6"
const LONGEST_UNSPACED_WORD = 12;
const MOST_CORRECTIONS = 8; // each costs a pass over the keys

class QueryReader {
  constructor(data, index) {
    Object.assign(this, { data, index });
  }

  /** Gives `parts` as {sign, rows}, `corrected` as {typed, row}, and the `unknown` texts. */
  read(text) {
    const query = { parts: [], corrected: [], unknown: [] };
    const whole = this.index.find(text);
    if (whole !== undefined) return { ...query, parts: [{ sign: 1, rows: [whole] }] };

    const pieces = text.trim().split(/\s+/).flatMap((piece) => this.detachSigns(piece));
    let sign = 1;
    for (let start = 0; start < pieces.length; ) {
      if (SIGNS.has(pieces[start])) {
        sign = SIGNS.get(pieces[start++]);
        continue;
      }
      const stop = this.endOfPart(pieces, start);
      const rows = this.rowsOf(pieces.slice(start, stop), query);
      if (rows.length) query.parts.push({ sign, rows });
      start = stop;
    }
    return query;
  }

  /** "-man" and "king-man+woman" hold signs. "c++" and "well-known" don't. */
  detachSigns(piece) {
    if (this.index.find(piece) !== undefined) return [piece];
    if (SIGNS.has(piece[0])) return [piece[0], ...this.detachSigns(piece.slice(1))].filter(Boolean);
    if (!/[+−]/.test(piece)) return [piece];
    const isKey = (text) => this.index.find(text) !== undefined;
    const split = (text) => (isKey(text) ? text : text.split(/(-)/));
    return piece.split(/([+−])/).flatMap(split).filter(Boolean);
  }

  /** A part ends at the next sign, unless that is inside a key such as "Help! - The Beatles". */
  endOfPart(pieces, start) {
    const ends = [];
    for (let end = start + 1; end <= pieces.length && ends.length < 4; end++) {
      if (end === pieces.length || SIGNS.has(pieces[end])) ends.push(end);
    }
    const endsKey = (end) => this.index.find(pieces.slice(start, end).join(" ")) !== undefined;
    return ends.findLast(endsKey) ?? ends[0];
  }

  rowsOf(pieces, query) {
    const text = pieces.join(" ");
    const key = this.index.find(text);
    if (key !== undefined) return [key];
    if (this.data.kind === "items") {
      query.unknown.push(text); // an id that is one digit away is another thing
      return [];
    }
    const words = pieces.flatMap((piece) => this.wordsOf(piece));
    const rows = words.flatMap((word) => this.findWord(word) ?? this.correct(word, query));
    const term = this.index.find(rows.map((row) => this.data.keys[row]).join(" "));
    return this.data.isTerm[term] ? [term] : rows;
  }

  /** In a phrase, a number is not the tag of a document. */
  findWord(text) {
    const row = this.index.find(text);
    if (this.data.kind !== "documents" || isWord(this.data, row)) return row;
    const word = this.data.keys.indexOf(text.toLowerCase(), this.data.mapped);
    return word < 0 ? undefined : word;
  }

  wordsOf(piece) {
    if (this.findWord(piece) !== undefined || CODE.test(piece)) return [piece];
    const runs = piece.match(/[\p{L}\p{N}\p{M}]+/gu) ?? [piece];
    return runs.flatMap((run) => (UNSPACED.test(run) ? this.longestWords([...run]) : run));
  }

  longestWords(letters) {
    const words = [];
    while (letters.length) {
      let length = Math.min(letters.length, LONGEST_UNSPACED_WORD);
      while (length > 1 && this.findWord(letters.slice(0, length).join("")) === undefined) length--;
      words.push(letters.splice(0, length).join(""));
    }
    return words;
  }

  correct(typed, query) {
    const tries = query.corrected.length + query.unknown.length;
    const mayCorrect = tries < MOST_CORRECTIONS && !/\d/.test(typed);
    const near = mayCorrect ? this.index.nearSpellings(typed) : [];
    const row = near.find((candidate) => isWord(this.data, candidate));
    if (row === undefined) query.unknown.push(typed);
    else query.corrected.push({ typed, row });
    return row ?? [];
  }
}
