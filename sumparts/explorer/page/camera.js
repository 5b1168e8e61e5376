// Which part of the map is in view. The map's own coordinates run from 0 to 1 both ways.

const MOST_ZOOM = 400;
const LEAST_ZOOM = 0.7;
const FLIGHT_MILLISECONDS = 450;
const WHOLE_MAP = { x: 0.5, y: 0.5, zoom: 1 };

const clamped = (value, least, most) => Math.min(most, Math.max(least, value));

class Camera {
  constructor(onMove) {
    Object.assign(this, WHOLE_MAP, { width: 1, height: 1, onMove, flight: 0 });
  }

  /** Pixels for the map's side. It stretches a little to fill a wide or a tall view. */
  get scaleX() {
    return 0.94 * this.zoom * Math.min(this.width, 1.35 * this.height);
  }

  get scaleY() {
    return 0.94 * this.zoom * Math.min(this.height, 1.35 * this.width);
  }

  moveTo({ x, y, zoom }) {
    this.x = clamped(x, 0, 1);
    this.y = clamped(y, 0, 1);
    this.zoom = clamped(zoom, LEAST_ZOOM, MOST_ZOOM);
    this.onMove();
  }

  pan(right, down) {
    cancelAnimationFrame(this.flight);
    const { x, y, zoom } = this;
    this.moveTo({ x: x - right / this.scaleX, y: y - down / this.scaleY, zoom });
  }

  /** The point at (left, top) stays where it is. */
  zoomBy(factor, left = this.width / 2, top = this.height / 2) {
    const zoom = clamped(this.zoom * factor, LEAST_ZOOM, MOST_ZOOM);
    const growth = zoom / this.zoom - 1;
    this.zoom = zoom;
    this.pan((this.width / 2 - left) * growth, (this.height / 2 - top) * growth);
  }

  flyTo(target) {
    cancelAnimationFrame(this.flight);
    const { x, y, zoom } = this;
    if (x === target.x && y === target.y && zoom === target.zoom) return;
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return this.moveTo(target);
    const start = performance.now();
    const step = () => {
      const time = Math.min(1, (performance.now() - start) / FLIGHT_MILLISECONDS);
      const done = time * time * (3 - 2 * time);
      const between = (from, to) => from + (to - from) * done;
      this.moveTo({
        x: between(x, target.x),
        y: between(y, target.y),
        zoom: 1 / between(1 / zoom, 1 / target.zoom),
      });
      if (time < 1) this.flight = requestAnimationFrame(step);
    };
    this.flight = requestAnimationFrame(step);
  }
}
