// The missing values as a chip of their own. A click says whether the tree keeps them as a value.

// Make two elements for some rows' counts by class: their total, and a bar of the classes' shares.
function countAndClassBar(counts, colours) {
  const total = counts.reduce((a, b) => a + b, 0);
  const parts = counts.flatMap((count, classIndex) => (count ? [swatch(colours[classIndex], count / total)] : []));
  return [html("small", {}, formatNumber(Math.round(total))), html("span", { class: "mix" }, ...parts)];
}

// Draw the chip in the editor of bins or of groups, or hide it if the data has no `missing`.
function drawMissing(component) {
  const { missing, colours, column } = component.data;
  const row = component.find(".missing");
  const chip = component.find(".missing button");
  row.hidden = !missing;
  if (!missing) return;
  chip.replaceChildren(html("i", {}, component.words.missing), ...countAndClassBar(missing.counts, colours));
  chip.ariaPressed = missing.isKept;
  chip.disabled = missing.isFixed;
  chip.onclick = () => component.report({ kind: "missing", column, keeps: !missing.isKept });
}
