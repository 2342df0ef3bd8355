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
