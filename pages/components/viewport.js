// Pan and zoom. A drawing opens at its full size or larger; only the reader can make it smaller.

const LARGEST_FIT = 1.6; // A small drawing is enlarged by at most this factor,
const USUAL_STAGE_HEIGHT = 600; // and by proportionally more on a stage that is taller than this.
const HEADROOM = 40; // the most empty pixels above a tree that grows downwards
const LEAST_ZOOM = 0.005;
const MOST_ZOOM = 6;
const SIGHT_MARGIN = 20; // the pixels between the stage's edge and a card that is brought into sight

// Find where the view starts along one axis. A drawing that fits the `room` is centred.
// Of a longer one, the view is centred on `centre` as far as the drawing's ends allow.
function viewStart(room, length, centre) {
  if (length <= room) return (length - room) / 2;
  return clamp(centre - room / 2, 0, length - room);
}

// The part of the drawn tree that shows in the element `stage`.
//
// The camera's `x` and `y` are the top left corner in the drawing's units. Its `mode` is one of:
// - "readable": fit the stage, but never shrink below `leastScale`.
// - "whole": fit the stage, however small that makes the drawing.
// - "free": the reader has panned or zoomed, so leave the camera alone.
class Viewport {
  constructor(stage) {
    this.stage = stage;
    this.leastScale = 1;
    this.camera = { x: 0, y: 0, scale: 1, mode: "readable" };
  }

  // Replace the drawing with `svg`. A new `scene`, such as another table or layout, resets the camera.
  // If the camera is free, the card with the id `anchor` stays where it is on screen.
  show(svg, scene, anchor) {
    const before = this.centreOf(anchor);
    if (scene !== this.scene) this.camera.mode = "readable";
    this.svg = svg;
    this.scene = scene;
    this.size = { width: svg.width.baseVal.value, height: svg.height.baseVal.value };
    const after = this.centreOf(anchor);
    if (before && after && this.camera.mode === "free") {
      this.camera.x += after.x - before.x;
      this.camera.y += after.y - before.y;
    }
    this.anchor = anchor;
    this.updateViewBox(); // It comes first, or the browser would lay the text out at two scales.
    this.stage.querySelector(".drawing").replaceChildren(svg);
  }

  cardOf(id) {
    return id ? this.svg?.querySelector(`.card[data-id="${id}"]`) : null;
  }

  // Give a card's centre in the drawing's units, or null if there is no such card.
  centreOf(id) {
    const card = this.cardOf(id);
    if (!card) return null;
    const { e: left, f: top } = card.transform.baseVal[0].matrix;
    const { width, height } = card.querySelector(".face");
    return { x: left + width.baseVal.value / 2, y: top + height.baseVal.value / 2 };
  }

  // Fit the drawing to a stage of this size. If it overflows, centre on the last lit card, or else on the anchor.
  aimCamera(width, height) {
    const { camera, size, leastScale } = this;
    const largestScale = LARGEST_FIT * leastScale * Math.max(1, height / USUAL_STAGE_HEIGHT);
    const fittingScale = Math.min(width / size.width, height / size.height, largestScale);
    camera.scale = camera.mode === "whole" ? fittingScale : Math.max(fittingScale, leastScale);
    const lastLit = [...this.svg.querySelectorAll(".card.lit")].pop()?.dataset.id;
    const centre = this.centreOf(lastLit ?? this.anchor);
    camera.x = viewStart(width / camera.scale, size.width, centre.x);
    camera.y = viewStart(height / camera.scale, size.height, centre.y);
    if (this.svg.dataset.direction === "down") camera.y = Math.max(camera.y, -HEADROOM / camera.scale);
  }

  updateViewBox() {
    const { clientWidth: width, clientHeight: height } = this.stage;
    if (!this.svg || !width || !height) return;
    const { camera } = this;
    if (camera.mode !== "free") this.aimCamera(width, height);
    this.svg.setAttribute("viewBox", [camera.x, camera.y, width / camera.scale, height / camera.scale].join(" "));
    for (const thumb of this.stage.querySelectorAll(".thumb")) this.placeThumb(thumb);
  }

  // The lengths of the drawing and of the view along the axis "x" or "y", in the drawing's units.
  lengths(axis) {
    const onScreen = axis === "x" ? this.stage.clientWidth : this.stage.clientHeight;
    return { whole: axis === "x" ? this.size.width : this.size.height, inSight: onScreen / this.camera.scale };
  }

  shareInSight(axis) {
    const { whole, inSight } = this.lengths(axis);
    return inSight / whole;
  }

  // Show a scroll bar's thumb where the drawing is longer than the view.
  placeThumb(thumb) {
    const { axis } = thumb.dataset;
    const { whole, inSight } = this.lengths(axis);
    thumb.hidden = whole <= inSight + 1;
    thumb.style.setProperty("--length", inSight / whole);
    thumb.style.setProperty("--start", clamp(this.camera[axis], 0, whole - inSight) / whole);
  }

  // Scroll by so many pixels on screen, as far as the drawing's ends allow. Tell whether anything moved.
  scroll(axis, pixels) {
    const { camera } = this;
    const { whole, inSight } = this.lengths(axis);
    const start = clamp(camera[axis] + pixels / camera.scale, 0, whole - inSight);
    if (!pixels || whole <= inSight + 1 || start === camera[axis]) return false;
    camera[axis] = start;
    camera.mode = "free";
    this.updateViewBox();
    return true;
  }

  fit(mode) {
    this.camera.mode = mode;
    this.updateViewBox();
  }

  // Move the drawing by so many pixels on screen.
  pan(dx, dy) {
    const { camera } = this;
    camera.x -= dx / camera.scale;
    camera.y -= dy / camera.scale;
    camera.mode = "free";
    this.updateViewBox();
  }

  // Zoom about a point of the stage, which stays where it is.
  zoom(factor, x = this.stage.clientWidth / 2, y = this.stage.clientHeight / 2) {
    this.pan(-x, -y);
    this.camera.scale = clamp(this.camera.scale * factor, LEAST_ZOOM, MOST_ZOOM);
    this.pan(x, y);
  }

  bringIntoSight(id) {
    const card = this.cardOf(id)?.querySelector(".face").getBoundingClientRect();
    if (!card?.width) return;
    const stage = this.stage.getBoundingClientRect();
    const shiftNeeded = (start, end) => Math.max(0, stage[start] - card[start]) + Math.min(0, stage[end] - card[end]);
    const dx = shiftNeeded("left", "right") / zoomOf(this.stage);
    const dy = shiftNeeded("top", "bottom") / zoomOf(this.stage);
    if (dx || dy) this.pan(dx + SIGHT_MARGIN * Math.sign(dx), dy + SIGHT_MARGIN * Math.sign(dy));
  }
}
