// The form, and the drawing's folds and zoom.

const byId = (id) => document.getElementById(id);
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const INPUT_TYPES = { number: "number", date: "date", datetime: "datetime-local", time: "time", duration: "text" };
const questions = new Map();

function secondsIn(text) {
  const [, hours, minutes, seconds] = text.trim().match(/^(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$/) ?? [];
  return hours * 3600 + minutes * 60 + Number(seconds ?? 0);
}

function menuFor(column, id) {
  const answers = [undefined, ...column.choices, NEW, null];
  const texts = [MODEL.words.choose, ...column.choices, MODEL.words.other, MODEL.words.unknown];
  const menu = make("select", { id }, ...texts.map((textContent) => make("option", { textContent })));
  return { parts: [menu], answer: () => answers[menu.selectedIndex] };
}

function fieldFor(column, id) {
  const placeholder = column.kind === "duration" ? MODEL.words.seconds : "";
  const field = make("input", { id, type: INPUT_TYPES[column.kind], step: "any", placeholder });
  const unknown = make("input", { type: "checkbox" });
  const answer = () => {
    field.disabled = unknown.checked;
    const value = column.kind === "duration" ? secondsIn(field.value) : field.valueAsNumber / (column.kind === "number" ? 1 : 1000);
    field.setCustomValidity(field.value && Number.isNaN(value) ? MODEL.words.invalid : "");
    return unknown.checked ? null : Number.isNaN(value) ? undefined : value;
  };
  return { parts: [field, make("label", {}, unknown, " ", MODEL.words.unknown)], answer };
}

function questionFor(column) {
  if (!questions.has(column.name)) {
    const id = `question-${questions.size}`;
    const { parts, answer } = (column.choices ? menuFor : fieldFor)(column, id);
    const label = make("label", { htmlFor: id }, column.name + (column.unit && ` (${column.unit})`));
    const element = make("div", { className: "question" }, label, ...parts);
    questions.set(column.name, { element, answer });
    byId("questions").append(element);
  }
  return questions.get(column.name);
}

function showResult(ends, isUnusual) {
  for (const id of ["prediction", "reason", "shares"]) byId(id).replaceChildren();
  if (!ends.length) return;
  const { label, number, shares } = predictionFrom(ends);
  const { node } = ends.reduce((heaviest, end) => (end.part > heaviest.part ? end : heaviest));
  const [before, after] = MODEL.words.prediction.split("\0");
  byId("prediction").textContent = before + (label ?? number.toLocaleString("en", { maximumSignificantDigits: 6 })) + after;
  byId("prediction").dataset.value = label ?? number;
  const reason = isUnusual ? node.fullReason : node.reason;
  byId("reason").textContent = [ends.length > 1 && MODEL.words.shared, node.branches.length && MODEL.words.unseen, reason].filter(Boolean).join(" ");
  byId("shares").append(...shares.flatMap((share, k) => (share ? make("li", {}, `${MODEL.classes[k]}: ${(100 * share).toFixed(1)}%`) : [])));
}

function update() {
  const asked = new Set();
  const { visited, ends, isUnusual } = walkTree((column) => {
    asked.add(questionFor(column));
    return questionFor(column).answer();
  });
  for (const question of questions.values()) question.element.classList.toggle("is-hidden", !asked.has(question));
  [...asked].forEach((question, place) => (question.element.style.order = place));
  const lit = new Set(visited.map((node) => node.id));
  for (const element of document.querySelectorAll(".card, .branch")) {
    element.classList.toggle("lit", lit.has(element.dataset.id ?? element.dataset.to));
  }
  showResult(ends, isUnusual);
}

function fold(card) {
  card.ariaExpanded = card.ariaExpanded === "false";
  const shut = new Set();
  for (const other of document.querySelectorAll(".card")) {
    const isHidden = shut.has(other.dataset.parent);
    if (isHidden || other.ariaExpanded === "false") shut.add(other.dataset.id);
    for (const part of [other, document.querySelector(`[data-to="${other.dataset.id}"]`)]) part?.classList.toggle("is-hidden", isHidden);
  }
}

function zoom(factor) {
  const svg = document.querySelector("#drawing svg");
  for (const side of ["width", "height"]) svg.setAttribute(side, svg.getAttribute(side) * factor);
}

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
