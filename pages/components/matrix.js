// The confusion matrix, sized to its room. Where the numbers would not fit, the line below reads out one cell.

// These are in pixels.
const WIDEST_CELL = 130;
const TALLEST_CELL = 72;
const LEAST_CELL = 13;
const LEAST_FONT = 12;
const LARGEST_FONT = 20;
const UNLIMITED_HEIGHT = 9999;

// These are numbers of classes.
const MOST_WITH_LEVEL_LABELS = 4; // With more, labels that are wider than a cell are turned on their side.
const MOST_WITH_ZEROS = 5; // With more, a cell without rows is left blank.
const MOST_WITH_WIDE_GAPS = 12;

// A cell is [row, column], which are its actual and its predicted class. `other` may be null.
const isSameCell = (cell, other) => String(cell) === String(other);

class MatrixViewer extends Component {
  constructor(root) {
    super(root);
    this.table = this.find("table");
    this.cursor = [0, 0]; // the cell that the keyboard is on
    this.onResize(() => this.draw());
    this.table.onkeydown = (event) => this.onKey(event);
    this.table.onpointerleave = () => this.readOut();
  }

  update(data) {
    this.data = data;
    this.draw();
  }

  // Describe a cell in the line under the matrix: by default the chosen one. If there is none, show the hint.
  readOut(cell = this.data.chosen) {
    const { labels, answers, rows } = this.data;
    let template = this.words.hint;
    let values = {};
    if (cell) {
      const [row, column] = cell;
      template = this.words.cell;
      values = { actual: labels[row], predicted: answers[column], count: rows[row][column].text };
    }
    this.find(".reading").textContent = template.replace(/<(\w+)>/g, (_, name) => values[name]);
  }

  cellElement({ text, count, isHit, shade, filled }, row, column, hasNumbers) {
    let outcome = "";
    if (count) outcome = isHit ? "hit" : "error";
    const classes = [outcome, filled ? "filled" : ""].join(" ");
    const isBlank = !hasNumbers || (!count && this.data.rows.length > MOST_WITH_ZEROS);
    const tabindex = isSameCell([row, column], this.cursor) ? 0 : -1;
    const cell = html("td", { class: classes, tabindex }, isBlank ? "" : text);
    cell.ariaLabel = text;
    cell.ariaSelected = isSameCell([row, column], this.data.chosen);
    cell.style.setProperty("--shade", shade);
    cell.onpointerenter = cell.onfocus = () => this.readOut([row, column]);
    cell.onpointerdown = (press) => followDrag(press, { move() {}, click: () => this.toggleChosen(row, column) });
    return cell;
  }

  // Report a cell as chosen or, if it is chosen already, that none is.
  toggleChosen(row, column) {
    this.cursor = [row, column];
    const { chosen, keys } = this.data;
    this.report({ labels: isSameCell(this.cursor, chosen) ? null : [keys[row], keys[column]] });
  }

  // Work out a cell's height. A compact matrix gets less of the window.
  cellHeight() {
    const { labels, isCompact } = this.data;
    const nClasses = labels.length;
    const shareOfWindow = isCompact ? 0.08 + 0.012 * nClasses : 0.56;
    const tallest = isCompact ? innerHeight / 24 : TALLEST_CELL;
    return clamp(Math.floor((innerHeight * shareOfWindow) / nClasses), LEAST_CELL, tallest);
  }

  // Work out the sizes, in pixels, at which the matrix fits its room, and whether numbers and labels then fit a cell.
  measure() {
    const { labels, rows, isCompact } = this.data;
    const nClasses = labels.length;
    const room = this.root.clientWidth;
    const cellHeight = this.cellHeight();
    const fontSize = clamp(Math.floor(cellHeight * 0.55), LEAST_FONT, LARGEST_FONT);
    const gap = nClasses > MOST_WITH_WIDE_GAPS ? 1 : 2;
    const widest = (texts, weight) => Math.max(...texts.map((text) => textWidth(text, this.root, fontSize, weight)));
    const labelWidth = widest(labels);
    const cornerWidth = textWidth(this.words.actual, this.root, 12);
    const sideWidth = Math.min(Math.max(labelWidth, cornerWidth) + 10, room * 0.3); // the column of the rows' labels
    const numberWidth = widest(rows.flat().map(({ text }) => text), 700) + 2;
    const evenWidth = Math.min(WIDEST_CELL, Math.floor((room - sideWidth - gap * (nClasses + 2)) / nClasses));
    // A compact matrix drops its numbers to fit. A full one keeps them, and scrolls.
    const cellWidth = Math.max(evenWidth, isCompact ? LEAST_CELL : numberWidth);
    const hasNumbers = numberWidth <= cellWidth;
    const isTurned = nClasses > MOST_WITH_LEVEL_LABELS && labelWidth > cellWidth;
    return { cellHeight, cellWidth, fontSize, gap, sideWidth, hasNumbers, isTurned };
  }

  draw() {
    const { labels, answers, rows, isCompact } = this.data;
    const { cellHeight, cellWidth, fontSize, gap, sideWidth, hasNumbers, isTurned } = this.measure();
    const hadFocus = this.table.contains(this.focused);
    this.cursor = this.cursor.map((index) => Math.min(index, labels.length - 1));

    const heading = (label, attributes) => html("th", { title: label, ...attributes }, html("span", {}, label));
    const columnOfWidth = (pixels) => html("col", { width: Math.floor(pixels) });
    const titleRow = html(
      "tr",
      {},
      heading(this.words.actual, { class: "corner", rowspan: 2 }),
      html("th", { class: "above", colspan: labels.length }, this.words.predicted),
    );
    const labelRow = html("tr", {}, ...answers.map((answer) => heading(answer, { scope: "col" })));
    const bodyRows = rows.map((cells, row) => {
      const elements = cells.map((cell, column) => this.cellElement(cell, row, column, hasNumbers));
      return html("tr", {}, heading(labels[row], { scope: "row" }), ...elements);
    });
    this.table.replaceChildren(
      html("colgroup", {}, columnOfWidth(sideWidth), ...labels.map(() => columnOfWidth(cellWidth))),
      html("thead", {}, titleRow, labelRow),
      html("tbody", {}, ...bodyRows),
    );

    this.table.className = isTurned ? "turned" : "";
    this.table.style.width = `${sideWidth + labels.length * (cellWidth + gap) + 2 * gap}px`;
    const cssSizes = {
      "--height": cellHeight,
      "--size": fontSize,
      "--gap": gap,
      "--line-height": Math.min(cellHeight, fontSize + 4),
      "--most-height": isCompact ? innerHeight * 0.52 : UNLIMITED_HEIGHT,
    };
    for (const [name, pixels] of Object.entries(cssSizes)) this.root.style.setProperty(name, `${pixels}px`);
    this.readOut();
    if (hadFocus) this.find('td[tabindex="0"]').focus({ preventScroll: true });
  }

  onKey(event) {
    const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
    if (step) {
      this.cursor = this.cursor.map((index, axis) => clamp(index + step[axis], 0, this.data.labels.length - 1));
      this.draw();
    } else if (event.key === "Enter" || event.key === " ") {
      this.toggleChosen(...this.cursor);
    } else {
      return;
    }
    event.preventDefault();
  }
}

CLASSES.matrix = MatrixViewer;
