// Sums and searches. Each vector is stored as bytes that give its direction, and its length.

/** The `count` rows with the highest scores, best first, among those that `allows`. */
function bestRows(scores, count, allows = () => true) {
  const best = [];
  let bar = -Infinity;
  for (let row = 0; row < scores.length; row++) {
    if (!(scores[row] > bar) || !allows(row)) continue;
    let place = best.length;
    while (place && scores[best[place - 1]] < scores[row]) place--;
    best.splice(place, 0, row);
    if (best.length > count) best.pop();
    if (best.length === count) bar = scores[best.at(-1)];
  }
  return best;
}

function normalised(vector) {
  const length = Math.hypot(...vector);
  return vector.map((value) => (length > 1e-6 ? value / length : 0));
}

class Vectors {
  constructor({ directions, scales, lengths, dimensions }) {
    Object.assign(this, { directions, scales, lengths, dimensions });
  }

  /** The direction of the mean of some rows, which is a phrase's vector. */
  mean(rows) {
    const { directions, dimensions } = this;
    const total = new Float32Array(dimensions);
    for (const row of rows) {
      const scale = this.scales[row] * this.lengths[row];
      for (let i = 0; i < dimensions; i++) total[i] += scale * directions[row * dimensions + i];
    }
    return normalised(total);
  }

  /** As in gensim's most_similar, each part has unit length before it is added or taken away. */
  sum(parts) {
    const total = new Float32Array(this.dimensions);
    for (const { sign, rows } of parts) {
      this.mean(rows).forEach((value, i) => (total[i] += sign * value));
    }
    return normalised(total);
  }

  cosine(direction, row) {
    const { directions, dimensions } = this;
    const start = row * dimensions;
    let product = 0;
    for (let i = 0; i < dimensions; i++) product += direction[i] * directions[start + i];
    return product * this.scales[row];
  }

  cosines(direction) {
    const cosines = new Float32Array(this.scales.length);
    for (let row = 0; row < cosines.length; row++) cosines[row] = this.cosine(direction, row);
    return cosines;
  }
}
