// Writing on the map. Labels are offered in order of importance, and one with no room is left out.

const LONGEST_LABEL = 30;
const LINE_HEIGHT = 1.3;
const GRAPHEMES = new Intl.Segmenter();

// Where a label may lie, in halves of its own size from its point.
const ON_POINT = [[0, 0]];
const BESIDE_POINT = [[1, 0], [-1, 0]];
const AROUND_POINT = [...BESIDE_POINT, [0, -1], [0, 1], [1, -1], [1, 1], [-1, -1], [-1, 1]];

function shortened(text) {
  if (text.length <= LONGEST_LABEL) return text;
  const { index } = GRAPHEMES.segment(text).containing(LONGEST_LABEL - 1);
  return `${text.slice(0, index).trimEnd()}…`;
}

function overlaps(first, second, margin) {
  return (
    first.left < second.right + margin &&
    second.left < first.right + margin &&
    first.top < second.bottom + margin &&
    second.top < first.bottom + margin
  );
}

class Labels {
  constructor(context) {
    this.context = context;
    this.family = getComputedStyle(document.body).fontFamily;
    this.measured = new Map();
    this.boxes = [];
  }

  begin(width, height, halo) {
    Object.assign(this, { width, height, halo, boxes: [] });
  }

  keepClear(box) {
    this.boxes.push(box);
  }

  /** The box within `margin` of a place. A label's has the `target` that it stands for. */
  boxAt(x, y, margin) {
    const point = { left: x, right: x, top: y, bottom: y };
    return this.boxes.find((box) => overlaps(box, point, margin));
  }

  /** `lines` are {text, size, weight, colour}. `gap` is kept from the point, and `margin` from
   * other labels. */
  offer(lines, x, y, { places, gap = 0, margin = 1, target }) {
    const sized = lines.map((line) => ({ ...line, ...this.measure(line) }));
    const width = Math.max(...sized.map((line) => line.width));
    const height = sized.reduce((total, line) => total + line.above + line.below, 0);
    for (const [across, down] of places) {
      const left = x - width / 2 + across * (width / 2 + gap);
      const top = y - height / 2 + down * (height / 2 + gap);
      const box = { left, top, right: left + width, bottom: top + height, target };
      const inView = left >= 2 && top >= 2 && box.right < this.width && box.bottom < this.height;
      if (inView && !this.boxes.some((other) => overlaps(box, other, margin))) {
        this.boxes.push(box);
        return this.write(sized, left + width / 2, top);
      }
    }
  }

  /** By the ink too, since some scripts reach far above and below the line. */
  measure({ text, size, weight }) {
    const name = `${weight} ${size} ${text}`;
    if (!this.measured.has(name)) {
      const font = `${weight} ${size}px ${this.family}`;
      const shown = `\u2068${shortened(printable(text))}\u2069`; // it keeps its own direction
      Object.assign(this.context, { font, textAlign: "center", textBaseline: "middle" });
      const ink = this.context.measureText(shown);
      const reach = Math.max(ink.width / 2, ink.actualBoundingBoxLeft, ink.actualBoundingBoxRight);
      const above = Math.max((size * LINE_HEIGHT) / 2, ink.actualBoundingBoxAscent);
      const below = Math.max((size * LINE_HEIGHT) / 2, ink.actualBoundingBoxDescent);
      this.measured.set(name, { font, shown, width: 2 * reach + 2, above, below });
    }
    return this.measured.get(name);
  }

  write(lines, middle, top) {
    const { context } = this;
    Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    Object.assign(context, { strokeStyle: this.halo, lineWidth: 4 });
    for (const { font, shown, colour, above, below } of lines) {
      Object.assign(context, { font, fillStyle: colour });
      context.strokeText(shown, middle, top + above);
      context.fillText(shown, middle, top + above);
      top += above + below;
    }
  }
}
