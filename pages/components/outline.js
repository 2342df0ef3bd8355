// The drawn tree again as an indented list, for screen readers and phones.

const VERDICTS = ["holds", "fails", "untested"]; // the classes that a card gets from the test of its split

// Make what stands before an item: an arrow if the card can fold, or else its dot of colour if it has one.
function outlineMarker(card) {
  if (card.querySelector(".handle")) return card.matches(".folded") ? "▸" : "▾";
  const dot = card.querySelector(".swatch");
  return dot ? swatch(dot.getAttribute("fill")) : "";
}

// Make the list's item for one card of the drawing. The root has the `level` 0.
function outlineItem(card, level, words) {
  const textOf = (selector) => card.querySelector(selector)?.textContent ?? "";
  const condition = textOf(".condition") ? `${textOf(".condition")} → ` : "";
  const verdict = VERDICTS.find((name) => card.classList.contains(name));
  const verdictText = verdict ? `(${words[verdict]})` : "";
  const distinctDetails = new Set([textOf(".detail"), textOf(".handle text"), verdictText]);
  const details = [...distinctDetails].filter(Boolean).join(" ");
  const marks = [...card.classList].slice(1); // The first class is "card".
  const item = html(
    "div",
    { class: ["item", ...marks].join(" "), role: "treeitem", id: `item-${card.dataset.id}` },
    html("span", { class: "handle", "aria-hidden": true }, outlineMarker(card)),
    html("span", {}, condition, html("b", {}, textOf(".name")), " ", html("small", {}, details)),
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
  return items;
}
