// The Space tab: a cloud of points in any number of dimensions, which can be turned, panned and zoomed.
//
// `view` (see view.js) holds two directions of the space, which are shown across the screen and up it, and gives each
// point's distance along them. Turning changes those directions. Everything else is kept here. A point at x across and
// y up is drawn at (left + x * scale * stretch, top - y * scale), where (left, top) is the pixel of the space's origin.
//
// The hidden axis is the direction, out of the screen, that a drag turns into sight. The user numbers it from 3.
// A congruential generator's points lie on parallel planes, and `cloud.normal` is the direction across those.

import { button, byId, fields, fill, fillForm, formNamed, say, tab } from "./common.js";
import { Runner } from "./server.js";
import { dot, View } from "./view.js";

const form = formNamed("space");
const controls = formNamed("view");
const canvas = /** @type {HTMLCanvasElement} */ (byId("cloud"));
const pen = canvas.getContext("2d");
const runner = new Runner(tab("space").querySelector(".news"));
const RADIANS_A_PIXEL = 0.006;
const MAX_LABELS = 12; // only the longest axes on the screen are labelled
const MIN_PLANE_GAP = 16; // in pixels; the view is stretched until the planes are this far apart
const MAX_BOLD_POINTS = 30_000; // with more in sight, each point is one pixel and not four
const POINT_OPACITY = 150; // of 255, so that points which overlap look darker
const [MIN_ZOOM, MAX_ZOOM] = [0.05, 1e4];
export let view = null;
let cloud; // the server's answer, with its values decoded
let centre; // the point of the space that is in the middle of the canvas
let reach; // at zoom 1, the distance in the space from the middle to the canvas's nearer edge
let zoom;
let stretch; // a further zoom across the screen alone, which parts the planes and keeps their points in sight
let loading; // the promise of the latest `load`
let offset; // how far the view is panned, in pixels
let isDue = false; // a redraw has been requested

const pixelsAUnit = () => (zoom * Math.min(canvas.clientWidth, canvas.clientHeight)) / (2 * reach);

/** Write the points straight into the canvas's pixels. The space's origin is at (left, top). */
function drawPoints(scale, left, top) {
  const { width, height } = canvas;
  const image = pen.createImageData(width, height);
  const bytes = image.data;
  const [red, green, blue] = getComputedStyle(canvas).color.match(/\d+/g).map(Number);
  const [xs, ys] = [view.along(0), view.along(1)];
  // Zooming and stretching push points off the canvas, so this quotient is about how many are in sight.
  const size = view.count / zoom ** 2 / stretch < MAX_BOLD_POINTS ? 2 : 1;
  for (let i = 0; i < xs.length; i++) {
    const x = left + xs[i] * scale * stretch;
    const y = top - ys[i] * scale;
    if (!(x >= 0 && y >= 0 && x < width - 1 && y < height - 1)) continue;
    // Fill a square of `size` by `size` pixels, each of four bytes. The shift and the mask work only for sizes 1 and 2.
    for (let part = 0; part < size * size; part++) {
      const row = (y | 0) + (part >> 1);
      const column = (x | 0) + (part & 1);
      const at = 4 * (row * width + column);
      bytes[at] = red;
      bytes[at + 1] = green;
      bytes[at + 2] = blue;
      bytes[at + 3] += POINT_OPACITY;
    }
  }
  pen.putImageData(image, 0, 0);
}

function drawAxes(scale, left, top) {
  const [across, up] = view.basis;
  // For each axis: where its end is, in pixels from the origin, and its number. It reaches a tenth past the unit cube.
  const ends = [...across.keys()].map((i) => [across[i] * scale * stretch * 1.1, -up[i] * scale * 1.1, i + 1]);
  pen.strokeStyle = pen.fillStyle = getComputedStyle(document.body).color;
  pen.font = "13px system-ui";
  pen.beginPath();
  ends
    .sort((a, b) => Math.hypot(b[0], b[1]) - Math.hypot(a[0], a[1]))
    .forEach(([x, y, number], rank) => {
      pen.moveTo(left, top);
      pen.lineTo(left + x, top + y);
      if (rank < MAX_LABELS && Math.hypot(x, y) > 12) pen.fillText(`x${number}`, left + x + 4, top + y - 4);
    });
  pen.stroke();
}

function draw() {
  isDue = false;
  if (!view || !canvas.clientWidth) return;
  [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight];
  const scale = pixelsAUnit();
  const [x, y] = [0, 1].map((row) => dot(centre, view.basis[row]) * scale);
  const left = canvas.width / 2 + offset[0] - x * stretch;
  const top = canvas.height / 2 + offset[1] + y;
  drawPoints(scale, left, top);
  drawAxes(scale, left, top);
}

function redraw() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

function reset() {
  view = new View(cloud.values, cloud.dimensions, cloud.stride);
  const xs = view.along(0);
  const [lowest, highest] = [Math.min, Math.max].map((pick) => xs.reduce((a, b) => pick(a, b)));
  centre = new Array(view.dimensions).fill(lowest < 0 ? 0 : 0.5);
  reach = 0.95 * Math.max(highest - lowest, 1); // room for a cube's corners, which are 0.87 from its middle
  zoom = stretch = 1;
  offset = [0, 0];
  // Tilted a little, so that a third axis shows.
  if (view.dimensions > 2) for (const row of [0, 1]) view.turn(row, 2, -0.4);
  redraw();
}

async function load() {
  view = null;
  say("spacing", "");
  pen.clearRect(0, 0, canvas.width, canvas.height);
  const result = await runner.run("cloud", fields(form));
  if (!result) return;
  const text = atob(result.values);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  cloud = { ...result, values: new Float32Array(bytes.buffer) };
  controls.hidden_axis.max = cloud.dimensions;
  button("planes").disabled = !cloud.normal;
  const planes = cloud.normal
    ? ""
    : " Only the draws of a congruential generator, such as gm8 or minstd, have planes to show.";
  say("spacing", `${cloud.dimensions} dimensions. The wheel, + and - zoom.${planes}`);
  reset();
}

/** Apply a drag. "pan" slides the view, "spin" turns it in the screen's plane, and "turn" into the hidden axis. */
function move(mode, dx, dy) {
  const hidden = Math.min(Math.max(Math.round(controls.hidden_axis.value), 3), view.dimensions) - 1;
  if (mode === "pan") offset = [offset[0] + dx, offset[1] + dy];
  else if (mode === "spin" || hidden < 2) view.turn(0, 1, (dx + dy) * RADIANS_A_PIXEL);
  else for (const [row, pixels] of [dx, -dy].entries()) view.turn(row, hidden, pixels * RADIANS_A_PIXEL);
  redraw();
}

function magnify(factor) {
  const before = zoom;
  zoom = Math.min(Math.max(zoom * factor, MIN_ZOOM), MAX_ZOOM);
  offset = offset.map((pixels) => (pixels * zoom) / before);
  redraw();
}

const modeOf = (event) => (event.shiftKey ? "spin" : event.buttons & 2 ? "turn" : controls.mode.value);
let pointer = null;
canvas.onpointerdown = (event) => {
  pointer = event;
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (!view || !canvas.hasPointerCapture(event.pointerId)) return;
  move(modeOf(event), event.clientX - pointer.clientX, event.clientY - pointer.clientY);
  pointer = event;
};
canvas.oncontextmenu = (event) => event.preventDefault();
canvas.onwheel = (event) => {
  event.preventDefault();
  if (view) magnify(event.deltaY < 0 ? 1.15 : 1 / 1.15);
};
canvas.onkeydown = (event) => {
  const step = { ArrowLeft: [-15, 0], ArrowRight: [15, 0], ArrowUp: [0, -15], ArrowDown: [0, 15] }[event.key];
  const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[event.key];
  if (!view || !(step || factor) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (step) move(modeOf(event), step[0], step[1]);
  else magnify(factor);
};

export function start() {
  loading = load();
}

export function example() {
  fillForm(form, { engine: "gm8" });
  start();
  showPlanes();
}

/** Turn the view so that a congruential generator's planes are seen edge on, in more dimensions if need be. */
async function showPlanes() {
  await loading; // the click itself may have ended an edit
  if (!view || !cloud.normal) return;
  const { dimensions, fewest_dimensions: fewest } = cloud;
  if (!fewest) return say("spacing", "The planes are too many for so few points to show. Raise the number of points.");
  let remark = "";
  if (dimensions < fewest) {
    remark = ` In ${dimensions} dimensions they are too close together to see, so this is ${fewest}.`;
    fill(form.dimensions, fewest);
    start();
    await loading;
    if (!view) return;
  }
  const length = Math.hypot(...cloud.normal); // the planes are 1 / length apart
  view.face(cloud.normal);
  [zoom, offset] = [1, [0, 0]];
  stretch = Math.max((MIN_PLANE_GAP * length) / pixelsAUnit(), 1);
  redraw();
  const stretched = stretch > 1.5 ? ` The view is stretched ${Math.round(stretch)} times across.` : "";
  const planes = `The points lie on planes 1/${+length.toPrecision(4)} apart, across (${cloud.normal.join(", ")}).`;
  say("spacing", planes + remark + stretched);
}

byId("planes").onclick = showPlanes;
byId("reset").onclick = () => view && reset();
form.onchange = start;
new ResizeObserver(redraw).observe(canvas);
matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
