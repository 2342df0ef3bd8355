// The confusion matrix, sized to its room. Where the numbers would not fit, the line below reads out one cell.

const WIDEST_CELL = 130;
const LEAST_CELL = 13;

class MatrixViewer extends Component {
  constructor(root) {
    super(root);
    this.table = this.find("table");
    this.cursor = [0, 0];
    this.onResize(() => this.draw());
    this.table.onkeydown = (event) => this.key(event);
    this.table.onpointerleave = () => this.readOut();
  }

  update(data) {
    this.data = data;
    this.draw();
  }

  readOut(row, column) {
    const { chosen, labels, rows } = this.data;
    if (row === undefined && chosen) [row, column] = chosen;
    const values = row === undefined ? {} : { actual: labels[row], predicted: labels[column], count: rows[row][column].text };
    const words = this.words[row === undefined ? "hint" : "cell"];
    this.find(".reading").textContent = words.replace(/<(\w+)>/g, (_, name) => values[name]);
  }

  cell({ text, count, shade, filled }, row, column, hasNumbers) {
    const kind = [count ? (row === column ? "hit" : "error") : "", filled ? "filled" : ""].join(" ");
    const isBlank = !hasNumbers || (!count && this.data.rows.length > 5);
    const cell = html("td", { class: kind, tabindex: String([row, column]) === String(this.cursor) ? 0 : -1 }, isBlank ? "" : text);
    Object.assign(cell, { ariaLabel: text, ariaSelected: String([row, column]) === String(this.data.chosen) });
    cell.style.setProperty("--shade", shade);
    cell.onpointerenter = cell.onfocus = () => this.readOut(row, column);
    cell.onpointerdown = (press) => followDrag(press, { move() {}, click: () => this.choose(row, column) });
    return cell;
  }

  choose(row, column) {
    this.cursor = [row, column];
    this.report({ labels: String(this.cursor) === String(this.data.chosen) ? null : this.cursor.map((k) => this.data.keys[k]) });
  }

  // The sizes, in pixels, at which the matrix fits its room.
  measures() {
    const { labels, rows, isCompact } = this.data;
    const n = labels.length;
    const height = clamp(Math.floor((innerHeight * (isCompact ? 0.08 + 0.012 * n : 0.56)) / n), LEAST_CELL, isCompact ? innerHeight / 24 : 72);
    const [size, gap] = [clamp(Math.floor(height * 0.55), 12, 20), n > 12 ? 1 : 2];
    const widest = (texts, weight) => Math.max(...texts.map((text) => textWidth(text, this.root, size, weight)));
    const side = Math.min(Math.max(widest(labels), textWidth(this.words.actual, this.root, 12)) + 10, this.root.clientWidth * 0.3);
    const numbers = widest(rows.flat().map(({ text }) => text), 700) + 2;
    const even = Math.min(WIDEST_CELL, Math.floor((this.root.clientWidth - side - gap * (n + 2)) / n));
    const width = Math.max(even, isCompact ? LEAST_CELL : numbers);
    return { height, size, gap, side, width, hasNumbers: numbers <= width, isTurned: widest(labels) > Math.max(width, n > 4 ? 0 : Infinity) };
  }

  draw() {
    const { labels, rows, isCompact } = this.data;
    const { height, size, gap, side, width, hasNumbers, isTurned } = this.measures();
    const hadFocus = this.table.contains(this.focused);
    const head = (label, attributes) => html("th", { title: label, ...attributes }, html("span", {}, label));
    const column = (pixels) => html("col", { width: Math.floor(pixels) });
    this.cursor = this.cursor.map((k) => Math.min(k, labels.length - 1));
    this.table.replaceChildren(
      html("colgroup", {}, column(side), ...labels.map(() => column(width))),
      html(
        "thead",
        {},
        html("tr", {}, head(this.words.actual, { class: "corner", rowspan: 2 }), html("th", { class: "above", colspan: labels.length }, this.words.predicted)),
        html("tr", {}, ...labels.map((label) => head(label, { scope: "col" }))),
      ),
      html("tbody", {}, ...rows.map((cells, row) => html("tr", {}, head(labels[row], { scope: "row" }), ...cells.map((cell, k) => this.cell(cell, row, k, hasNumbers))))),
    );
    this.table.className = isTurned ? "turned" : "";
    this.table.style.width = `${side + labels.length * (width + gap) + 2 * gap}px`;
    const sizes = { height, size, gap, "line-height": Math.min(height, size + 4), "most-height": isCompact ? innerHeight * 0.52 : 9999 };
    for (const [name, pixels] of Object.entries(sizes)) this.root.style.setProperty(`--${name}`, `${pixels}px`);
    this.readOut();
    if (hadFocus) this.find('td[tabindex="0"]').focus({ preventScroll: true });
  }

  key(event) {
    const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
    if (step) {
      this.cursor = this.cursor.map((k, axis) => clamp(k + step[axis], 0, this.data.labels.length - 1));
      this.draw();
    } else if (event.key === "Enter" || event.key === " ") this.choose(...this.cursor);
    else return;
    event.preventDefault();
  }
}

CLASSES.matrix = MatrixViewer;
