// The table of segments. A heading sorts it, and a line opens that segment's rows.

class SegmentsViewer extends Component {
  update(data) {
    if (String(data.headings) !== String(this.data?.headings)) this.sorting = { column: data.sortedBy, sign: -1 };
    this.data = data;
    this.draw();
  }

  sort(column) {
    const usual = this.data.isFigure[column] ? -1 : 1;
    this.sorting = { column, sign: column === this.sorting.column ? -this.sorting.sign : usual };
    this.draw();
  }

  // A cell without a figure comes last, whichever way the table is sorted.
  sorted() {
    const { column, sign } = this.sorting;
    const compare = this.data.isFigure[column]
      ? (one, other) => (one.order === null) - (other.order === null) || sign * (one.order - other.order)
      : (one, other) => sign * one.text.localeCompare(other.text);
    return this.data.lines.toSorted((one, other) => compare(one.cells[column], other.cells[column]));
  }

  heading(text, column) {
    const cell = html("th", { scope: "col", class: this.data.isFigure[column] ? "figure" : "" }, html("button", { id: `sort-${column}` }, text));
    if (column === this.sorting.column) cell.ariaSort = this.sorting.sign > 0 ? "ascending" : "descending";
    cell.onclick = () => this.sort(column);
    return cell;
  }

  line({ leaf, cells, fails }) {
    const isChosen = leaf === this.data.chosen;
    const contents = ({ text, remark }, column) =>
      column ? [text, html("small", {}, remark)] : [html("button", { id: `leaf-${leaf}`, "aria-pressed": isChosen }, text)];
    const row = html(
      "tr",
      { class: `${fails ? "fails" : ""} ${isChosen ? "chosen" : ""}` },
      ...cells.map((cell, column) => html("td", { class: this.data.isFigure[column] ? "figure" : "", "data-heading": this.data.headings[column] }, ...contents(cell, column))),
    );
    row.onclick = () => this.report({ leaf });
    return row;
  }

  draw() {
    const focused = this.root.contains(this.focused) && this.focused.id;
    this.find("table").replaceChildren(
      html("thead", {}, html("tr", {}, ...this.data.headings.map((text, column) => this.heading(text, column)))),
      html("tbody", {}, ...this.sorted().map((line) => this.line(line))),
    );
    if (focused) this.find(`#${focused}`)?.focus({ preventScroll: true });
  }
}

CLASSES.segments = SegmentsViewer;
