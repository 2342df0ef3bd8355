// Build elements, and follow a drag. Users' text only ever becomes the text of an element.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function swatch(colour, share = 1) {
  const element = html("i");
  Object.assign(element.style, { background: colour, flexGrow: share });
  return element;
}

const legendOf = (entries) => entries.map(([label, colour]) => html("span", {}, swatch(colour), label));

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

// As the server writes numbers for the screen.
const shown = (number) => number.toLocaleString("en", { maximumSignificantDigits: 17 }).replace("-", "−");

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, element, size, weight = 400) {
  ruler.font = `${weight} ${size}px ${getComputedStyle(element).fontFamily}`;
  return ruler.measureText(text).width;
}

// Ticks under an axis: every one, or every second one and so on, whichever leaves them apart.
function ticksAcross(ticks, y, right, element) {
  const placed = ticks.map(({ x, label }) => {
    const half = textWidth(label, element, 12) / 2 + 3;
    return { label, half, at: x, x: clamp(x, half - 3, right - half + 3) };
  });
  const areApart = (some) => some.every((tick, i) => !i || some[i - 1].x + some[i - 1].half <= tick.x - tick.half);
  let kept = placed;
  for (let step = 2; !areApart(kept); step++) kept = placed.filter((_, i) => i % step === 0);
  return kept.flatMap(({ x, at, label }) => [
    shape("line", { class: "axis", x1: at, x2: at, y1: y, y2: y + 4 }),
    shape("text", { class: "tick", x, y: y + 16 }, label),
  ]);
}

const CLICK_PIXELS = 4;

// From a pointer's press, call `move` until it is let go and then `drop`; or `click` if it stayed put.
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
    (moved ? drop : click)?.(event);
  });
  listen("pointercancel", () => {
    listening.abort();
    cancel?.();
  });
}
