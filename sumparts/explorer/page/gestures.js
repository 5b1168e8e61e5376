// The mouse, fingers and keys on the map.

const CLICK_PIXELS = 5; // a press that moves further is a drag
const ARROWS = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };
const ZOOM_KEYS = { "+": 1.6, "=": 1.6, "-": 1 / 1.6 };

function followGestures(canvas, camera, { onClick, onHover }) {
  const pressed = new Map();
  let travelled = 0;
  const placeOf = (event) => ({ x: event.offsetX, y: event.offsetY });
  const distance = (first, second) => Math.hypot(first.x - second.x, first.y - second.y);

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    travelled = pressed.size ? Infinity : 0;
    pressed.set(event.pointerId, placeOf(event));
    onHover(null);
  };
  canvas.onpointermove = (event) => {
    const [before, now] = [pressed.get(event.pointerId), placeOf(event)];
    if (!before) return onHover(now);
    pressed.set(event.pointerId, now);
    travelled += distance(before, now);
    camera.pan((now.x - before.x) / pressed.size, (now.y - before.y) / pressed.size);
    const other = [...pressed.values()].find((place) => place !== now);
    if (other && distance(before, other)) {
      const factor = distance(now, other) / distance(before, other);
      camera.zoomBy(factor, (now.x + other.x) / 2, (now.y + other.y) / 2);
    }
  };
  canvas.onpointerup = (event) => {
    if (pressed.delete(event.pointerId) && travelled < CLICK_PIXELS) onClick(placeOf(event));
  };
  canvas.onpointercancel = (event) => pressed.delete(event.pointerId);
  canvas.onpointerleave = () => onHover(null);

  canvas.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    const speed = event.ctrlKey ? 0.01 : 0.003; // a pinch on a touchpad comes with ctrlKey
    camera.zoomBy(Math.exp(clamped(-pixels * speed, -0.7, 0.7)), event.offsetX, event.offsetY);
    onHover(null);
  };

  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) camera.pan(...ARROWS[event.key]);
    else if (event.key in ZOOM_KEYS) camera.zoomBy(ZOOM_KEYS[event.key]);
    else if (event.key === "0") camera.flyTo(WHOLE_MAP);
    else return;
    event.preventDefault();
  };
  byId("zoom-in").onclick = () => camera.zoomBy(ZOOM_KEYS["+"]);
  byId("zoom-out").onclick = () => camera.zoomBy(ZOOM_KEYS["-"]);
  byId("zoom-all").onclick = () => camera.flyTo(WHOLE_MAP);
}
