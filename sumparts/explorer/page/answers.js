// What the model says to a query: neighbours, why they are alike, and the words read back.

const NEIGHBOURS = 20;
const SUGGESTIONS = 10;
const REASONS = 4;
const DOCUMENT_WORDS = 60; // of a query's nearest, among which its reasons are sought
const STEM_LETTERS = 4;
const NO_CONTEXT = 0xffff;

class Answers {
  constructor(data, index) {
    Object.assign(this, { data, index, vectors: new Vectors(data) });
    this.unspacedTerms = new Map(data.unspacedTerms);
  }

  /** Null if the parts cancel out. */
  to(parts) {
    const { data } = this;
    const direction = this.vectors.sum(parts);
    if (!direction.some(Boolean)) return null;
    const cosines = this.vectors.cosines(direction);
    const asked = parts.flatMap((part) => part.rows);
    const added = parts.flatMap((part) => (part.sign > 0 ? part.rows : []));
    const isDocuments = data.kind === "documents";
    const contexts = isDocuments
      ? this.withDifferentStems(bestRows(cosines, DOCUMENT_WORDS, (row) => row >= data.mapped))
      : added.flatMap((row) => this.contextsOf(row));
    const neighbours = this.nearest(cosines, NEIGHBOURS, asked).map((row) => ({
      row,
      cosine: cosines[row],
      reasons: isDocuments
        ? this.sharedWords(contexts, cosines, row)
        : this.sharedContexts(added, row),
    }));
    const readBack = asked.length > 1 && !isDocuments ? this.readBack(cosines, added.length) : [];
    return { asked, added, contexts, neighbours, readBack };
  }

  /** The nearest to the middle of a list, that are not in it. */
  suggestions(list) {
    const parts = [...list].map((row) => ({ sign: 1, rows: [row] }));
    const cosines = this.vectors.cosines(this.vectors.sum(parts));
    const rows = this.nearest(cosines, SUGGESTIONS, [...list]);
    return rows.map((row) => ({ row, cosine: cosines[row] }));
  }

  /** As in most_similar, the query's own keys and their words are left out. */
  nearest(cosines, count, asked) {
    const leftOut = new Set([...asked, ...asked.flatMap((row) => this.wordsOfTerm(row))]);
    return bestRows(cosines, count, (row) => row < this.data.mapped && !leftOut.has(row));
  }

  /** As retrieve_words: the words with the highest dot products. */
  readBack(cosines, wordsAdded) {
    const products = cosines.map((cosine, row) => cosine * this.vectors.lengths[row]);
    return bestRows(products, Math.max(6, wordsAdded + 2), (row) => !this.data.isTerm[row]);
  }

  wordsOfTerm(row) {
    if (!this.data.isTerm[row]) return [];
    const words = this.unspacedTerms.get(row) ?? this.data.keys[row].split(" ");
    return words.map((word) => this.index.byKey.get(word));
  }

  /** The contexts that were stored for a key, the most telling first. */
  contextsOf(row) {
    const { contexts, mapped } = this.data;
    if (!contexts) return [];
    const width = contexts.length / mapped;
    const stored = contexts.subarray(row * width, (row + 1) * width);
    return [...stored].filter((context) => context !== NO_CONTEXT);
  }

  /** The contexts that a neighbour shares with any of `rows`, those that both rank high first. */
  sharedContexts(rows, neighbour) {
    const theirs = this.contextsOf(neighbour);
    const scores = new Float32Array(theirs.length);
    for (const row of rows) {
      this.contextsOf(row).forEach((context, rank) => {
        const place = theirs.indexOf(context);
        if (place >= 0) scores[place] += 1 / (rank + 5) + 1 / (place + 5);
      });
    }
    return bestRows(scores, REASONS, (place) => scores[place] > 0).map((place) => theirs[place]);
  }

  /** The words that are near both a query and a document. */
  sharedWords(words, cosines, documentRow) {
    const direction = this.vectors.mean([documentRow]);
    const toBoth = (word) => Math.min(cosines[word], this.vectors.cosine(direction, word));
    const scores = words.map(toBoth);
    return bestRows(scores, REASONS, (place) => scores[place] > 0).map((place) => words[place]);
  }

  /** Of "heat", "heats" and "heating", the first will do. */
  withDifferentStems(rows) {
    const stems = rows.map((row) => this.data.keys[row].slice(0, STEM_LETTERS));
    return rows.filter((row, place) => stems.indexOf(stems[place]) === place);
  }
}
