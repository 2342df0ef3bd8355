// The text that can be seen on the page: its smallest size, the pairs that overlap, and cards cut off or overfull.
() => {
  const lines = [];
  const faults = [];
  const above = (element) => element.parentElement ?? element.getRootNode().host;
  const meet = (a, b) => ({
    left: Math.max(a.left, b.left), right: Math.min(a.right, b.right), top: Math.max(a.top, b.top), bottom: Math.min(a.bottom, b.bottom),
  });
  const isArea = (box, least) => box.right - box.left > least && box.bottom - box.top > least;
  const clipped = (box, element) => {
    for (; element; element = above(element)) {
      const style = getComputedStyle(element);
      if (style.overflow !== "visible" && style.display !== "inline") box = meet(box, element.getBoundingClientRect());
    }
    return box;
  };
  const read = (node) => {
    const element = node.parentElement;
    if (!element?.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return;
    if (element.closest(".katex, canvas, style, title, [data-testid=stIconMaterial]")) return;
    const size = parseFloat(getComputedStyle(element).fontSize) * (element.getScreenCTM?.().a ?? 1);
    const range = document.createRange();
    range.selectNodeContents(node);
    for (const { left, right, top, bottom, height } of range.getClientRects()) {
      const leading = Math.max(0, height - size) / 2;
      const box = clipped({ left, right, top: top + leading, bottom: bottom - leading }, element);
      if (isArea(box, 2)) lines.push({ ...box, size, node, text: node.data.trim().slice(0, 40) });
      const face = element.closest(".condition") ? null : element.closest(".card")?.querySelector(".face").getBoundingClientRect();
      if (face && (left < face.left || right > face.right)) faults.push(`${node.data} sticks out of its card`);
    }
  };
  const walk = (node) => {
    if (node.nodeType === Node.TEXT_NODE && node.data.trim()) read(node);
    if (node.matches?.(".card") && node.checkVisibility()) {
      const [face, stage] = [node.querySelector(".face"), node.closest(".stage")].map((part) => part.getBoundingClientRect());
      if (face.left < stage.left || face.right > stage.right || face.top < stage.top || face.bottom > stage.bottom) faults.push("a card is cut off");
    }
    for (const child of (node.shadowRoot ?? node).childNodes) walk(child);
  };
  const main = document.querySelector('[data-testid="stMain"]');
  walk(main);
  lines.forEach((line, i) => {
    for (const other of lines.slice(i + 1)) {
      if (other.node !== line.node && isArea(meet(line, other), 1.5)) faults.push(`${line.text} overlaps ${other.text}`);
    }
    if (line.size < 11.99) faults.push(`${line.text} is in type of ${line.size} pixels`);
  });
  if (main.scrollWidth > main.clientWidth) faults.push("the page scrolls sideways");
  return { lines: lines.length, faults };
}
