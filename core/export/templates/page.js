// Runs the form that predicts, and folds and zooms the drawing. MODEL holds the tree, which walkTree walks.

const byId = (id) => document.getElementById(id);
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const INPUT_TYPES = { number: "number", date: "date", datetime: "datetime-local", time: "time", duration: "text" };
const questions = new Map(); // { element, answer } by column name, for each question asked so far

// Read a duration such as 1:30 or 1:30:05 as seconds. Other text gives NaN.
function secondsIn(text) {
  const [, hours, minutes, seconds] = text.trim().match(/^(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$/) ?? [];
  return hours * 3600 + minutes * 60 + Number(seconds ?? 0);
}

// Make the menu for a category. answer() gives undefined until one is chosen, and null for "Unknown".
function menuFor(column, id) {
  const answers = [undefined, ...column.choices, NEW, null];
  const texts = [MODEL.words.choose, ...column.choices, MODEL.words.other, MODEL.words.unknown];
  const menu = make("select", { id }, ...texts.map((textContent) => make("option", { textContent })));
  return { parts: [menu], answer: () => answers[menu.selectedIndex] };
}

// Make the field for a number, a date or a duration, with a box to tick if the value is unknown.
// answer() gives a number, null if the box is ticked, or undefined while the field is empty or invalid.
function fieldFor(column, id) {
  const placeholder = column.kind === "duration" ? MODEL.words.seconds : "";
  const field = make("input", { id, type: INPUT_TYPES[column.kind], step: "any", placeholder });
  const unknown = make("input", { type: "checkbox" });
  const answer = () => {
    field.disabled = unknown.checked;
    // A browser gives dates and times in milliseconds, and the tree needs seconds.
    const value = column.kind === "duration" ? secondsIn(field.value) : field.valueAsNumber / (column.kind === "number" ? 1 : 1000);
    field.setCustomValidity(field.value && Number.isNaN(value) ? MODEL.words.invalid : "");
    return unknown.checked ? null : Number.isNaN(value) ? undefined : value;
  };
  return { parts: [field, make("label", {}, unknown, " ", MODEL.words.unknown)], answer };
}

// Give a column's question, and add it to the form the first time.
function questionFor(column) {
  if (!questions.has(column.name)) {
    const id = `question-${questions.size}`;
    const { parts, answer } = (column.choices ? menuFor : fieldFor)(column, id);
    const label = make("label", { htmlFor: id }, column.title + (column.unit && ` (${column.unit})`));
    const element = make("div", { className: "question" }, label, ...parts);
    questions.set(column.name, { element, answer });
    byId("questions").append(element);
  }
  return questions.get(column.name);
}

// Show the prediction for the nodes at which the case ends. Without any, clear it.
function showResult(ends, isUnusual) {
  for (const id of ["prediction", "reason", "shares"]) byId(id).replaceChildren();
  if (!ends.length) return;
  const { label, number, shares } = predictionFrom(ends);
  const { node } = ends.reduce((heaviest, end) => (end.part > heaviest.part ? end : heaviest));
  // In the translated sentence, a NUL marks the place of the label.
  const [before, after] = MODEL.words.prediction.split("\0");
  byId("prediction").textContent = before + (label ?? number.toLocaleString("en", { maximumSignificantDigits: 6 })) + after;
  byId("prediction").dataset.value = label ?? number;
  const reason = isUnusual ? node.fullReason : node.reason;
  byId("reason").textContent = [ends.length > 1 && MODEL.words.shared, node.branches.length && MODEL.words.unseen, reason].filter(Boolean).join(" ");
  byId("shares").append(...shares.flatMap((share, k) => (share ? make("li", {}, `${MODEL.classes[k]}: ${(100 * share).toFixed(1)}%`) : [])));
}

// Walk the tree with the answers so far. Show only the questions on the way, and light up its path.
function update() {
  const asked = new Set();
  const { visited, ends, isUnusual } = walkTree((column) => {
    asked.add(questionFor(column));
    return questionFor(column).answer();
  });
  for (const question of questions.values()) question.element.classList.toggle("is-hidden", !asked.has(question));
  [...asked].forEach((question, place) => (question.element.style.order = place));
  const visitedIds = new Set(visited.map((node) => node.id));
  for (const element of document.querySelectorAll(".card, .branch")) {
    element.classList.toggle("lit", visitedIds.has(element.dataset.id ?? element.dataset.to));
  }
  showResult(ends, isUnusual);
}

// Fold or unfold a card, and hide everything below a folded one. Parents come before their children.
function fold(card) {
  card.ariaExpanded = card.ariaExpanded === "false";
  const closedIds = new Set();
  for (const other of document.querySelectorAll(".card")) {
    const isHidden = closedIds.has(other.dataset.parent);
    if (isHidden || other.ariaExpanded === "false") closedIds.add(other.dataset.id);
    for (const part of [other, document.querySelector(`[data-to="${other.dataset.id}"]`)]) part?.classList.toggle("is-hidden", isHidden);
  }
}

function zoom(factor) {
  const svg = document.querySelector("#drawing svg");
  for (const side of ["width", "height"]) svg.setAttribute(side, svg.getAttribute(side) * factor);
}

const PHONE_PIXELS = 640;
if (innerWidth < PHONE_PIXELS && byId("narrow-drawing")) byId("drawing").replaceChildren(byId("narrow-drawing").content);
for (const card of document.querySelectorAll(".card:has(.handle)")) {
  Object.assign(card, { role: "button", ariaExpanded: true, onclick: () => fold(card) });
  card.setAttribute("tabindex", 0);
  card.onkeydown = (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), fold(card));
}
Object.assign(document.forms[0], { oninput: update, onsubmit: () => false, onreset: () => setTimeout(update) });
byId("in").onclick = () => zoom(1.25);
byId("out").onclick = () => zoom(0.8);
update();
byId("drawing").scrollLeft += document.querySelector(".card").getBoundingClientRect().left - innerWidth / 3;
