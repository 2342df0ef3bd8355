// The missing values as a chip of their own. A click says whether the tree keeps them as a value.

function classMix(counts, colours) {
  const total = counts.reduce((a, b) => a + b, 0);
  const parts = counts.flatMap((count, k) => (count ? [swatch(colours[k], count / total)] : []));
  return [html("small", {}, shown(Math.round(total))), html("span", { class: "mix" }, ...parts)];
}

function drawMissing(component) {
  const { missing, colours, column } = component.data;
  const [row, chip] = [component.find(".missing"), component.find(".missing button")];
  row.hidden = !missing;
  if (!missing) return;
  chip.replaceChildren(html("i", {}, component.words.missing), ...classMix(missing.counts, colours));
  Object.assign(chip, { ariaPressed: missing.isKept, disabled: missing.isFixed });
  chip.onclick = () => component.report({ kind: "missing", column, keeps: !missing.isKept });
}
