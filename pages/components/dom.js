// Build elements, and follow a drag. Users' text only ever becomes the text of an element.

function fillElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Make an HTML element.
const html = (tag, attributes = {}, ...children) => fillElement(document.createElement(tag), attributes, children);

// Make an SVG element.
const shape = (tag, attributes = {}, ...children) =>
  fillElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Make a patch of colour. In a row of them, `share` is its part of the width.
function swatch(colour, share = 1) {
  const element = html("i");
  Object.assign(element.style, { background: colour, flexGrow: share });
  return element;
}

const legendOf = (entries) => entries.map(([label, colour]) => html("span", {}, swatch(colour), label));

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

// Write a number as the server does for the screen.
const formatNumber = (number) => number.toLocaleString("en", { maximumSignificantDigits: 17 }).replace("-", "−");

const measuringContext = document.createElement("canvas").getContext("2d");

// Measure a text in pixels, in the font family of `element`.
function textWidth(text, element, size, weight = 400) {
  measuringContext.font = `${weight} ${size}px ${getComputedStyle(element).fontFamily}`;
  return measuringContext.measureText(text).width;
}

const TICK_FONT_PIXELS = 12; // as `.tick` has it in shared.css
const TICK_PADDING = 3; // on each side of a label

// Make the marks and labels under an axis at the height `y`. No label reaches past 0 or `right`.
// It keeps every tick, or every second one and so on, whichever first leaves the labels apart.
function ticksAcross(ticks, y, right, element) {
  const placed = ticks.map(({ x, label }) => {
    const halfWidth = textWidth(label, element, TICK_FONT_PIXELS) / 2 + TICK_PADDING;
    const labelX = clamp(x, halfWidth - TICK_PADDING, right - halfWidth + TICK_PADDING);
    return { label, halfWidth, x, labelX };
  });
  const endsBefore = (tick, next) => tick.labelX + tick.halfWidth <= next.labelX - next.halfWidth;
  const areApart = (row) => row.every((tick, i) => i === 0 || endsBefore(row[i - 1], tick));
  let kept = placed;
  for (let step = 2; !areApart(kept); step++) kept = placed.filter((_, i) => i % step === 0);
  return kept.flatMap(({ x, labelX, label }) => [
    shape("line", { class: "axis", x1: x, x2: x, y1: y, y2: y + 4 }),
    shape("text", { class: "tick", x: labelX, y: y + 16 }, label),
  ]);
}

const PRIMARY_BUTTON = 0; // an event's `button` for the left mouse button, a finger or a pen
const CLICK_PIXELS = 4; // A pointer that moves no further than this has clicked, and not dragged.

// Follow a pointer from its `press`. A drag calls `move` at each step and `drop` at its end.
// A pointer that stayed put calls `click`. If the browser takes the pointer over, `cancel` is called.
function followDrag(press, { move, drop, click, cancel }) {
  const listening = new AbortController();
  const listen = (type, listener) => window.addEventListener(type, listener, { signal: listening.signal });
  let moved = false;
  listen("pointermove", (event) => {
    moved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > CLICK_PIXELS;
    if (moved) move(event);
  });
  listen("pointerup", (event) => {
    listening.abort();
    if (moved) drop?.(event);
    else click?.(event);
  });
  listen("pointercancel", () => {
    listening.abort();
    cancel?.();
  });
}

// Put the whole page into full screen. Where the browser refuses, as in some frames, the page stays in its window.
function fillTheScreen() {
  document.documentElement.requestFullscreen?.().catch(() => {});
}

// How many of the screen's pixels one of an element's own takes. Present enlarges the whole page.
function zoomOf(element) {
  return element.currentCSSZoom ?? 1;
}
