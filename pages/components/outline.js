// The drawn tree again as an indented list, for screen readers and phones.

function outlineItem(card, level, parent, words) {
  const text = (selector) => card.querySelector(selector)?.textContent ?? "";
  const opens = Boolean(card.querySelector(".handle"));
  const isFolded = card.matches(".folded");
  const dot = card.querySelector(".swatch");
  const handle = opens ? (isFolded ? "▸" : "▾") : dot ? swatch(dot.getAttribute("fill")) : "";
  const condition = text(".condition") && `${text(".condition")} → `;
  const verdict = ["holds", "fails", "untested"].find((name) => card.classList.contains(name));
  const details = [...new Set([text(".detail"), text(".handle text"), verdict && `(${words[verdict]})`])].filter(Boolean).join(" ");
  const item = html(
    "div",
    { class: ["item", ...[...card.classList].slice(1)].join(" "), role: "treeitem", id: `item-${card.dataset.id}` },
    html("span", { class: "handle", "aria-hidden": true }, handle),
    html("span", {}, condition, html("b", {}, text(".name")), " ", html("small", {}, details)),
  );
  Object.assign(item.dataset, { id: card.dataset.id, parent });
  Object.assign(item, { ariaLevel: level + 1, ariaSelected: card.matches(".selected") });
  if (opens) item.ariaExpanded = !isFolded;
  item.style.setProperty("--level", level);
  return item;
}

function outlineOf(svg, words) {
  const children = Map.groupBy(svg.querySelectorAll(".card"), (card) => card.dataset.parent);
  const [items, pending] = [[], [[children.get("")[0], 0]]];
  while (pending.length) {
    const [card, level] = pending.pop();
    items.push(outlineItem(card, level, card.dataset.parent, words));
    for (const child of (children.get(card.dataset.id) ?? []).toReversed()) pending.push([child, level + 1]);
  }
  return items;
}
