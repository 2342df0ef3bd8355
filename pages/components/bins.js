// A histogram stacked by class, on which bin edges are dragged, added and removed.

const [TOP, FLOOR, MARGIN] = [46, 195, 12];
const KEY_PAUSE_MS = 350;

class BinEditor {
  constructor(root) {
    this.root = root;
    this.svg = root.querySelector("svg");
    this.shares = root.querySelector("input");
    this.shares.onchange = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(root);
  }

  update(data, report) {
    Object.assign(this, { data, report });
    if (this.isBusy) return;
    this.edges = [...data.edges];
    this.root.querySelector(".legend").replaceChildren(...legendOf(data.legend));
    this.draw();
  }

  commit() {
    this.isBusy = false;
    this.report({ column: this.data.column, edges: [...new Set(this.edges)].sort((a, b) => a - b) });
    this.drawEdges();
  }

  bars() {
    const { counts, colours, stretched } = this.data;
    const totals = counts.map((own) => own.reduce((a, b) => a + b, 0));
    const tallest = Math.max(...totals);
    return counts.flatMap((own, bar) => {
      const size = stretched ? Math.log1p(totals[bar]) / Math.log1p(tallest) : totals[bar] / tallest;
      const height = (FLOOR - TOP) * (this.shares.checked ? 1 : size);
      let y = FLOOR;
      return own.flatMap((count, k) => {
        if (!count) return [];
        const part = (height * count) / totals[bar];
        const x = this.axis.left + bar * this.axis.bar + 0.5;
        y -= part;
        return shape("rect", { x, y, width: Math.max(1, this.axis.bar - 1), height: part, fill: colours[k] });
      });
    });
  }

  draw() {
    if (!this.data || !this.root.clientWidth) return;
    const axis = (this.axis = new Axis(this.data.bounds, this.data.whole, MARGIN, this.root.clientWidth - MARGIN));
    const plot = shape("rect", { class: "plot", x: axis.left, y: TOP, width: axis.right - axis.left, height: FLOOR - TOP });
    plot.onclick = (event) => {
      this.edges.push(this.valueUnder(event));
      this.commit();
    };
    this.layer ??= shape("g");
    const focused = this.focusedEdge();
    this.svg.replaceChildren(
      ...this.bars(),
      shape("line", { class: "floor", x1: axis.left, x2: axis.right, y1: FLOOR, y2: FLOOR }),
      ...axis.ticks().map((value) => shape("text", { class: "tick", x: axis.xOf(value), y: FLOOR + 15 }, String(value))),
      plot,
      this.layer,
    );
    this.drawEdges(focused);
  }

  valueUnder(event, offset = 0) {
    return this.axis.valueAt(event.clientX - offset - this.svg.getBoundingClientRect().left);
  }

  focusedEdge() {
    return [...this.layer.children].indexOf(this.root.getRootNode().activeElement);
  }

  drawEdges(focused = this.focusedEdge()) {
    this.layer.replaceChildren(...this.edges.map((value, index) => this.edge(value, index)));
    this.layer.children[focused]?.focus({ preventScroll: true });
  }

  edge(value, index) {
    const [x, y, width] = [this.axis.xOf(value), 2 + 21 * (index % 2), 7.2 * String(value).length + 26];
    const left = clamp(x - width / 2, 1, this.axis.right + MARGIN - width - 1);
    const remove = shape("text", { class: "remove", x: left + width - 9, y: y + 14.5 }, "×");
    const edge = shape(
      "g",
      { class: "edge", tabindex: 0, role: "slider", "aria-label": `Edge ${index + 1}`, "aria-valuenow": value },
      shape("rect", { class: "grip", x: x - 7, y, width: 14, height: FLOOR - y }),
      shape("line", { x1: x, x2: x, y1: y + 9, y2: FLOOR }),
      shape("rect", { class: "tag", x: left, y, width, height: 19, rx: 5 }),
      shape("text", { x: left + width / 2 - 7, y: y + 14 }, String(value)),
      remove,
    );
    const move = (to) => {
      this.isBusy = true;
      this.edges[index] = to;
      this.drawEdges();
    };
    const discard = () => {
      this.edges.splice(index, 1);
      this.commit();
    };
    edge.onpointerdown = (press) => {
      const offset = press.clientX - this.svg.getBoundingClientRect().left - x;
      followDrag(press, {
        move: (event) => move(this.valueUnder(event, offset)),
        drop: () => this.commit(),
        cancel: () => this.commit(),
        click: press.target === remove ? discard : null,
      });
    };
    edge.onkeydown = (event) => {
      const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (event.key === "Delete" || event.key === "Backspace") discard();
      if (!direction) return;
      event.preventDefault();
      move(this.axis.stepFrom(value, direction));
      clearTimeout(this.pause);
      this.pause = setTimeout(() => this.commit(), KEY_PAUSE_MS);
    };
    return edge;
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".bins");
  root.editor ??= new BinEditor(root);
  root.editor.update(data, (gesture) => setTriggerValue("gesture", gesture));
}
