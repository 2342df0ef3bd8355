// The table of segments. A heading sorts it, and a line opens that segment's rows.

const ASCENDING = 1;
const DESCENDING = -1;

// Compare two cells of figures by their `order`. A cell without a figure comes last, whatever the `sign`.
function compareFigures(one, other, sign) {
  if (one.order === null) return other.order === null ? 0 : 1;
  if (other.order === null) return -1;
  return sign * (one.order - other.order);
}

class SegmentsViewer extends Component {
  update(data) {
    const hasOtherColumns = String(data.headings) !== String(this.data?.headings);
    if (hasOtherColumns) this.sorting = { column: data.sortedBy, sign: DESCENDING };
    this.data = data;
    this.draw();
  }

  // Sort by a column: figures from the largest, and texts from A. If it is sorted already, reverse it.
  sortBy(column) {
    const firstSign = this.data.isFigure[column] ? DESCENDING : ASCENDING;
    const sign = column === this.sorting.column ? -this.sorting.sign : firstSign;
    this.sorting = { column, sign };
    this.draw();
  }

  sortedLines() {
    const { column, sign } = this.sorting;
    const compare = this.data.isFigure[column]
      ? (one, other) => compareFigures(one, other, sign)
      : (one, other) => sign * one.text.localeCompare(other.text);
    return this.data.lines.toSorted((one, other) => compare(one.cells[column], other.cells[column]));
  }

  classOfColumn(column) {
    return this.data.isFigure[column] ? "figure" : "";
  }

  headingElement(text, column) {
    const button = html("button", { id: `sort-${column}` }, text);
    const cell = html("th", { scope: "col", class: this.classOfColumn(column) }, button);
    if (column === this.sorting.column) cell.ariaSort = this.sorting.sign === ASCENDING ? "ascending" : "descending";
    cell.onclick = () => this.sortBy(column);
    return cell;
  }

  // Make a segment's row. Its first cell is a button, so that the keyboard can choose it.
  lineElement({ leaf, cells, fails }) {
    const isChosen = leaf === this.data.chosen;
    const cellElement = ({ text, remark }, column) => {
      const cell = html("td", { class: this.classOfColumn(column), "data-heading": this.data.headings[column] });
      if (column === 0) cell.append(html("button", { id: `leaf-${leaf}`, "aria-pressed": isChosen }, text));
      else cell.append(text);
      cell.append(html("small", {}, remark));
      return cell;
    };
    const row = html("tr", { class: `${fails ? "fails" : ""} ${isChosen ? "chosen" : ""}` }, ...cells.map(cellElement));
    row.onclick = () => this.report({ leaf });
    return row;
  }

  draw() {
    const focusedId = this.root.contains(this.focused) ? this.focused.id : undefined;
    const headings = this.data.headings.map((text, column) => this.headingElement(text, column));
    const lines = this.sortedLines().map((line) => this.lineElement(line));
    this.find("table").replaceChildren(html("thead", {}, html("tr", {}, ...headings)), html("tbody", {}, ...lines));
    if (focusedId) this.find(`#${focusedId}`)?.focus({ preventScroll: true });
  }
}

CLASSES.segments = SegmentsViewer;
