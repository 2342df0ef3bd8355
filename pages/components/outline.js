// The drawn tree again as an indented list, for screen readers and phones.

const VERDICTS = ["holds", "fails", "untested"]; // the classes that a card gets from the test of its split

// Make what stands before an item: an arrow if the card can fold, or else its dot of colour if it has one.
function outlineMarker(card) {
  if (card.querySelector(".handle")) return card.matches(".folded") ? "▸" : "▾";
  const dot = card.querySelector(".tint");
  return dot ? swatch(dot.getAttribute("fill")) : "";
}

// Copy the bar of a card that ends a branch, so that the leaves can be compared in the outline too.
function outlineBar(card) {
  const bar = card.querySelector(".share");
  if (!bar || !card.matches(".leaf, .folded")) return "";
  const attributes = { class: "outline-bar", viewBox: bar.dataset.box, preserveAspectRatio: "none", "aria-hidden": true };
  return shape("svg", attributes, bar.cloneNode(true));
}

// Make the list's item for one card of the drawing. The root has the `level` 0.
function outlineItem(card, level, words) {
  const { answer, name, detail } = card.dataset;
  const condition = answer ? `${answer} → ` : "";
  const verdict = VERDICTS.find((name) => card.classList.contains(name));
  const verdictText = verdict ? `(${words[verdict]})` : "";
  const hidden = card.querySelector(".handle text")?.textContent;
  const details = [detail, hidden, verdictText].filter(Boolean).join(" ");
  const marks = [...card.classList].slice(1); // The first class is "card".
  const item = html(
    "div",
    { class: ["item", ...marks].join(" "), role: "treeitem", id: `item-${card.dataset.id}` },
    html("span", { class: "handle", "aria-hidden": true }, outlineMarker(card)),
    html("span", {}, condition, html("b", {}, name), " ", html("small", {}, details)),
    outlineBar(card),
  );
  item.dataset.id = card.dataset.id;
  item.dataset.parent = card.dataset.parent;
  item.ariaLevel = level + 1;
  item.ariaSelected = card.matches(".selected");
  if (card.querySelector(".handle")) item.ariaExpanded = !card.matches(".folded");
  item.style.setProperty("--level", level);
  return item;
}

// Make an item for every card of the drawing, depth first.
function outlineOf(svg, words) {
  const childrenOf = Map.groupBy(svg.querySelectorAll(".card"), (card) => card.dataset.parent);
  const [root] = childrenOf.get("");
  const items = [];
  const pending = [{ card: root, level: 0 }];
  while (pending.length) {
    const { card, level } = pending.pop();
    items.push(outlineItem(card, level, words));
    const children = childrenOf.get(card.dataset.id) ?? [];
    for (const child of children.toReversed()) pending.push({ card: child, level: level + 1 });
  }
  // The items spell out their lists, so only the rest of the key is needed.
  const remarks = svg.dataset.remarks ? [html("p", { class: "remarks", role: "none" }, svg.dataset.remarks)] : [];
  return [...items, ...remarks];
}
