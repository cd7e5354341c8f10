// Panning and zooming a seed's picture. Only its transform changes, so the browser draws nothing again.

import { byId } from "./common.js";

const MAX_ZOOM = 16;
const ZOOM_STEP = 1.5;
const WHEEL_PIXELS_TO_DOUBLE = 300;
const KEY_PIXELS = 40;
const frame = byId("map");
const picture = frame.querySelector("img");
let view = { left: 0, top: 0, zoom: 1 }; // left and top are fractions of the frame, so they survive a resize

function moveTo(left, top, zoom) {
  const within = (offset) => Math.min(0, Math.max(1 - zoom, offset));
  view = { left: within(left), top: within(top), zoom };
  picture.classList.toggle("zoomed", zoom > 1);
  picture.style.transform = `translate(${100 * view.left}%, ${100 * view.top}%) scale(${zoom})`;
}

export const resetMap = () => moveTo(0, 0, 1);
const pan = (x, y) => moveTo(view.left + x / frame.clientWidth, view.top + y / frame.clientHeight, view.zoom);

/** Zoom by a factor. The point at (x, y), in fractions of the frame, stays where it is. */
function magnify(factor, x = 0.5, y = 0.5) {
  const zoom = Math.min(MAX_ZOOM, Math.max(1, view.zoom * factor));
  const change = zoom / view.zoom;
  moveTo(x - (x - view.left) * change, y - (y - view.top) * change, zoom);
}

frame.onpointerdown = (down) => {
  let last = down;
  frame.setPointerCapture(down.pointerId);
  frame.onpointermove = (event) => {
    if (event.pointerId !== down.pointerId) return;
    pan(event.clientX - last.clientX, event.clientY - last.clientY);
    last = event;
  };
};
frame.addEventListener("lostpointercapture", () => {
  frame.onpointermove = null;
});
frame.onwheel = (event) => {
  event.preventDefault();
  const { left, top, width, height } = frame.getBoundingClientRect();
  magnify(
    2 ** (-event.deltaY / WHEEL_PIXELS_TO_DOUBLE),
    (event.clientX - left) / width,
    (event.clientY - top) / height,
  );
};
frame.onkeydown = (event) => {
  const step = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
  const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[event.key];
  if (!(step || factor) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (step) pan(KEY_PIXELS * step[0], KEY_PIXELS * step[1]);
  else magnify(factor);
};
byId("zoom-in").onclick = () => magnify(ZOOM_STEP);
byId("zoom-out").onclick = () => magnify(1 / ZOOM_STEP);
