// The map: a dot for each key, the regions' names, and the answer lit on top.

const POSITION_STEPS = 0xffff;
const LABELS_OFFERED = 700;
const HIT_PIXELS = 12;
const FLIGHT_MOST_PIXELS = 40_000; // of the map's side, so that an answer keeps its surroundings
const OVERVIEW_ZOOM = 1.4;
const LOW_PIXELS = 450; // a map that is lower has room for only one line of a region's name
const MOST_ROUND_DOTS = 6000; // more are drawn as squares, which is far quicker
// A level of regions is named while a typical one of them takes this many pixels across.
const NAMED_FROM_PIXELS = 150;
const NAMED_UNTIL_PIXELS = 480;

const hueOf = (data, colour) => 255 + (360 * colour) / data.regions[0].length;

class MapView {
  constructor(data, onChoose) {
    this.data = data;
    this.canvas = byId("map").querySelector("canvas");
    this.context = this.canvas.getContext("2d");
    this.camera = new Camera(() => this.redraw());
    this.labels = new Labels(this.context);
    this.left = new Float32Array(data.mapped); // of each key, in pixels
    this.top = new Float32Array(data.mapped);
    Object.assign(this, { inView: [], asked: [], neighbours: [], ticked: [], marked: null });

    followGestures(this.canvas, this.camera, {
      onClick: (place) => {
        const target = this.targetAt(place);
        if (target?.region) this.showRegion(target.region);
        else if (target) onChoose(target.row);
      },
      onHover: (place) => this.showTooltip(place),
    });
    new ResizeObserver(() => this.isResized() && this.draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
  }

  /** Changes any of `asked`, `neighbours`, `ticked` and `marked`. */
  light(changes) {
    Object.assign(this, changes);
    this.redraw();
  }

  positionOf(row) {
    const { positions } = this.data;
    return { x: positions[2 * row] / POSITION_STEPS, y: positions[2 * row + 1] / POSITION_STEPS };
  }

  /** Flies to the `anchors` and the bulk of `rows`. A few strays may stay out of view. */
  showRows(anchors, rows) {
    const [fixed, others] = [anchors, rows].map((some) => some.map((row) => this.positionOf(row)));
    const all = [...fixed, ...others];
    if (!all.length) return;
    const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
    const [x, y] = [median(all.map((point) => point.x)), median(all.map((point) => point.y))];
    const away = (point) => Math.hypot(point.x - x, point.y - y);
    const reach = 3 * median(all.map(away));
    const kept = [...fixed, ...others.filter((point) => away(point) <= reach)];
    const [xs, ys] = [kept.map((point) => point.x), kept.map((point) => point.y)];
    const span = (values) => Math.max(...values) - Math.min(...values);
    const middle = (values) => Math.min(...values) + span(values) / 2;
    const { clientWidth, clientHeight } = this.canvas;
    const closest = FLIGHT_MOST_PIXELS / Math.min(clientWidth, clientHeight);
    const zoom = clamped(0.62 / Math.max(span(xs), span(ys)), 1, closest);
    this.camera.flyTo({ x: middle(xs), y: middle(ys), zoom });
  }

  showRegion({ x, y, radius }) {
    this.camera.flyTo({ x, y, zoom: clamped(0.3 / radius, 1.5, 30) });
  }

  targetAt(place) {
    const labelled = this.labels.boxAt(place.x, place.y, 1)?.target;
    if (labelled) return labelled;
    const away = (row) => Math.hypot(this.left[row] - place.x, this.top[row] - place.y);
    const nearest = (rows) => {
      const close = rows.filter((row) => away(row) < HIT_PIXELS);
      return close.sort((first, second) => away(first) - away(second))[0];
    };
    const row = nearest([...this.asked, ...this.neighbours]) ?? nearest(this.inView);
    return row === undefined ? null : { row };
  }

  showTooltip(place) {
    const target = place && this.targetAt(place);
    const tooltip = byId("tooltip");
    this.canvas.classList.toggle("pointing", Boolean(target));
    tooltip.hidden = target?.row === undefined;
    if (tooltip.hidden) return;
    tooltip.replaceChildren(isolated(titleOf(this.data, target.row)));
    const side = (at, size) => (at > size / 2 ? "calc(-100% - 12px)" : "12px");
    Object.assign(tooltip.style, {
      left: `${place.x}px`,
      top: `${place.y}px`,
      translate: `${side(place.x, this.camera.width)} ${side(place.y, this.camera.height)}`,
    });
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  isResized() {
    const { canvas, camera } = this;
    return camera.width !== canvas.clientWidth || camera.height !== canvas.clientHeight;
  }

  draw() {
    const { canvas, camera, context } = this;
    camera.width = canvas.clientWidth;
    camera.height = canvas.clientHeight;
    canvas.width = camera.width * devicePixelRatio; // which also clears it
    canvas.height = camera.height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    this.colour = (name) => style.getPropertyValue(`--${name}`);

    this.project();
    this.drawDots();
    this.labels.begin(camera.width, camera.height, this.colour("ground"));
    const { offsetLeft: left, offsetTop: top } = byId("controls");
    this.labels.keepClear({ left, top, right: camera.width, bottom: camera.height });
    this.drawAnswer();
    this.nameRegions();
    this.nameKeys();
  }

  /** Finds each key's pixel, and lists those in view in the order in which they get labels. */
  project() {
    const { positions, labelOrder } = this.data;
    const { x, y, scaleX, scaleY, width, height } = this.camera;
    this.inView = [];
    for (const row of labelOrder) {
      const left = (positions[2 * row] / POSITION_STEPS - x) * scaleX + width / 2;
      const top = (positions[2 * row + 1] / POSITION_STEPS - y) * scaleY + height / 2;
      this.left[row] = left;
      this.top[row] = top;
      if (left >= 0 && left <= width && top >= 0 && top <= height) this.inView.push(row);
    }
  }

  drawDots() {
    const { context, left, top, data } = this;
    const radius = clamped((0.2 * this.camera.scaleY) / Math.sqrt(data.mapped), 0.5, 3.2);
    const byColour = data.regions[0].map(() => []);
    for (const row of this.inView) byColour[data.colours[row]].push(row);
    const areRound = this.inView.length <= MOST_ROUND_DOTS;
    context.globalAlpha = areRound && this.neighbours.length ? 0.45 : 0.75;
    byColour.forEach((rows, number) => {
      context.fillStyle = `oklch(${this.colour("dot-tone")} ${hueOf(data, number)})`;
      if (areRound) return this.fillCircles(rows, radius);
      const [half, side] = [0.9 * radius, 1.8 * radius];
      for (const row of rows) context.fillRect(left[row] - half, top[row] - half, side, side);
    });
    context.globalAlpha = 1;
  }

  fillCircles(rows, radius) {
    for (const row of rows) {
      this.context.beginPath();
      this.context.arc(this.left[row], this.top[row], radius, 0, 2 * Math.PI);
      this.context.fill();
    }
  }

  drawAnswer() {
    const { context, left, top, asked, neighbours, ticked } = this;
    if (asked.length === 1) {
      context.beginPath();
      for (const row of neighbours) {
        context.moveTo(left[asked[0]], top[asked[0]]);
        context.lineTo(left[row], top[row]);
      }
      Object.assign(context, { strokeStyle: this.colour("accent"), globalAlpha: 0.2 }).stroke();
      context.globalAlpha = 1;
    }
    const marked = this.marked === null ? [] : [this.marked];
    const groups = [
      { rows: asked, colour: this.colour("ink"), radius: 6, size: 16, weight: 700 },
      { rows: marked, colour: this.colour("ink"), radius: 6, size: 13, weight: 700 },
      { rows: ticked, colour: this.colour("ticked"), radius: 4, size: 13, weight: 600 },
      { rows: neighbours, colour: this.colour("accent"), radius: 4, size: 13, weight: 600 },
    ];
    for (const { rows, colour, radius } of groups.toReversed()) {
      context.fillStyle = this.colour("ground");
      this.fillCircles(rows, radius + 1.5);
      context.fillStyle = colour;
      this.fillCircles(rows, radius);
    }
    this.lit = new Set();
    const nameAll = ({ rows, radius, ...look }) => {
      for (const row of rows.filter((one) => !this.lit.has(one))) {
        this.lit.add(row);
        this.nameKey(row, look, { places: AROUND_POINT, gap: radius + 2 });
      }
    };
    // Only what was asked for, or is pointed at, may have a label that covers a lit dot.
    groups.slice(0, 2).forEach(nameAll);
    for (const row of [...asked, ...neighbours]) {
      const [x, y] = [left[row], top[row]];
      this.labels.keepClear({ left: x - 2, right: x + 2, top: y - 2, bottom: y + 2 });
    }
    groups.slice(2).forEach(nameAll);
  }

  nameRegions() {
    const { x, y, scaleX, scaleY, width, height } = this.camera;
    const isOverview = this.camera.zoom <= OVERVIEW_ZOOM;
    const isLow = height < LOW_PIXELS;
    if (isLow && this.neighbours.length) return; // one line would be taken for a neighbour
    const across = (level) => scaleY / Math.sqrt(level.length);
    const [large, small] = this.data.regions;
    const level = across(small) >= NAMED_FROM_PIXELS && !isOverview ? small : large;
    if (across(level) > NAMED_UNTIL_PIXELS && !isOverview) return;
    const size = isLow ? 13 : 16;
    for (const region of level.toSorted((first, second) => second.size - first.size)) {
      const colour = `oklch(${this.colour("name-tone")} ${hueOf(this.data, region.colour)})`;
      const [first, ...others] = region.name.map((row) => this.data.keys[row]);
      const lines = [{ text: first, size, weight: 700, colour }];
      if (others.length && !isLow) {
        lines.push({ text: others.join(", "), size: 12, weight: 500, colour });
      }
      const left = (region.x - x) * scaleX + width / 2;
      const top = (region.y - y) * scaleY + height / 2;
      const places = [...ON_POINT, ...AROUND_POINT];
      this.labels.offer(lines, left, top, { places, margin: 4, target: { region } });
    }
  }

  nameKeys() {
    const hasLongLabels = this.data.kind === "documents" && this.data.mapped > 200;
    if (hasLongLabels && this.camera.zoom <= OVERVIEW_ZOOM) return;
    const look = { size: 12, weight: 400, colour: this.colour("muted") };
    const isCrowded = this.inView.length > MOST_ROUND_DOTS;
    const placing = isCrowded
      ? { places: ON_POINT, margin: 26 }
      : { places: BESIDE_POINT, gap: 4, margin: this.neighbours.length ? 14 : 7 };
    for (const row of this.inView.slice(0, LABELS_OFFERED)) {
      const isTaken = this.labels.boxAt(this.left[row], this.top[row], placing.margin);
      if (!isTaken && !this.lit.has(row)) this.nameKey(row, look, placing);
    }
  }

  nameKey(row, look, placing) {
    const line = { text: this.data.texts?.[row] || this.data.keys[row], ...look };
    this.labels.offer([line], this.left[row], this.top[row], { ...placing, target: { row } });
  }
}
