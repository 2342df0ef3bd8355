// A histogram stacked by class, on which bin edges are dragged, added and removed.

const [LANE, LEADER, BELOW, MARGIN] = [27, 6, 20, 8];
const KEY_PAUSE_MS = 350;

class BinEditor extends Component {
  constructor(root) {
    super(root);
    this.svg = this.find("svg");
    this.shares = this.find("input");
    this.shares.onchange = () => this.draw();
    this.svg.onpointerdown = (press) => press.button || this.press(press);
    this.svg.onkeydown = (event) => this.key(event);
    this.onResize(() => this.draw());
  }

  // The edges on screen are ahead of the server's while a gesture is under way or not yet acknowledged.
  update(data) {
    if (data.column !== this.data?.column || !(this.isBusy || this.outbox.length)) {
      this.edges = [...data.edges];
      this.edgesBefore = [...data.edges];
    }
    this.data = data;
    this.draw();
    drawMissing(this);
  }

  commit() {
    this.isBusy = false;
    this.edges = [...new Set(this.edges)];
    // Only the difference is sent, since edges that were just typed may not have been drawn yet.
    const added = this.edges.filter((edge) => !this.edgesBefore.includes(edge));
    const removed = this.edgesBefore.filter((edge) => !this.edges.includes(edge));
    this.edgesBefore = [...this.edges];
    this.report({ kind: "edges", column: this.data.column, added, removed });
    setTimeout(() => this.isBusy || this.draw(), 1); // The request leaves first.
  }

  move(index, to) {
    this.isBusy = true;
    this.edges[index] = to;
    this.draw();
  }

  // Show the server's edges, which may have changed while one was held.
  letGo() {
    this.isBusy = false;
    this.update(this.data);
  }

  remove(index) {
    this.edges.splice(index, 1);
    this.commit();
  }

  press(press) {
    const index = this.edgeOf(press.target);
    const xOf = (event) => event.clientX - this.svg.getBoundingClientRect().left;
    if (index === undefined) {
      const add = () => this.edges.push(this.axis.valueAt(xOf(press))) && this.commit();
      if (press.target.matches(".plot")) followDrag(press, { move() {}, click: add });
      return;
    }
    const offset = xOf(press) - this.axis.xOf(this.edges[index]);
    const [isRemoving, commit] = [press.target.matches(".remove"), () => this.commit()];
    this.isBusy = true;
    followDrag(press, {
      move: (event) => this.move(index, this.axis.valueAt(xOf(event) - offset)),
      drop: commit,
      cancel: commit,
      click: () => (isRemoving ? this.remove(index) : this.letGo()),
    });
  }

  key(event) {
    const [index, direction] = [this.edgeOf(event.target), { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
    if (event.key === "Delete" || event.key === "Backspace") this.remove(index);
    if (!direction) return;
    event.preventDefault();
    this.move(index, this.axis.stepFrom(this.edges[index], direction));
    clearTimeout(this.pause);
    this.pause = setTimeout(() => this.commit(), KEY_PAUSE_MS);
  }

  edgeOf(element) {
    const edge = element?.closest(".edge");
    return edge ? Number(edge.dataset.index) : undefined;
  }

  bars(top, floor) {
    const { counts, colours, logarithmic } = this.data;
    const totals = counts.map((bar) => bar.reduce((a, b) => a + b, 0));
    const tallest = Math.max(...totals);
    return counts.flatMap((byClass, bar) => {
      const size = logarithmic ? Math.log1p(totals[bar]) / Math.log1p(tallest) : totals[bar] / tallest;
      const height = (floor - top) * (this.shares.checked ? 1 : size);
      let y = floor;
      return byClass.flatMap((count, k) => {
        if (!count) return [];
        const part = (height * count) / totals[bar];
        const x = this.axis.left + bar * this.axis.bar + 0.5;
        y -= part;
        return shape("rect", { x, y, width: Math.max(1, this.axis.bar - 1), height: part, fill: colours[k] });
      });
    });
  }

  edge({ value, label, x, left, width, lane, isCrowded }, index, top, floor) {
    const y = 2 + LANE * lane;
    const range = { "aria-valuemin": this.data.bounds[0], "aria-valuemax": this.data.bounds.at(-1), "aria-valuenow": value, "aria-valuetext": label };
    return shape(
      "g",
      { class: isCrowded ? "edge crowded" : "edge", "data-index": index, tabindex: 0, role: "slider", "aria-label": this.words.edge, ...range },
      shape("rect", { class: "grip", x: x - 12, y: top, width: 24, height: floor - top }),
      shape("rect", { class: "tag", x: left, y, width, height: LANE - 3, rx: 5 }),
      shape("text", { x: left + width / 2 - 9, y: y + 17 }, label),
      shape("text", { x: left + width - 12, y: y + 17 }, "×"),
      shape("rect", { class: "remove", x: left + width - 24, y, width: 24, height: 24, rx: 5 }),
    );
  }

  draw() {
    const width = this.root.clientWidth;
    if (!width) return;
    const Kind = this.data.dates === "duration" ? DurationAxis : this.data.dates ? DateAxis : Axis;
    const axis = (this.axis = new Kind(this.data, MARGIN, width - MARGIN));
    const tags = this.edges.map((value) => ({ value, label: axis.label(value), x: axis.xOf(value) }));
    for (const tag of tags) tag.width = textWidth(tag.label, this.root, 13, 700) + 32;
    // Nothing may move under the finger, although tags change lanes and a phone's window changes height.
    const lanes = placeTags(tags, width);
    if (!this.isBusy || !this.frame) {
      const top = LANE * lanes + LEADER;
      const wanted = innerWidth < 640 ? 230 : innerHeight * 0.4 - (this.data.isCompact ? 167 : 90);
      this.frame = { top, height: Math.round(clamp(wanted, top + 107, 340)) };
    }
    const { top, height } = this.frame;
    const drawn = JSON.stringify([width, this.frame, this.shares.checked, this.words, { ...this.data, edges: this.edges }]);
    if (drawn === this.drawn) return; // Letting go and the server's answer mostly change nothing.
    this.drawn = drawn;
    const floor = height - BELOW;
    const middle = this.data.hasBarPerValue ? 0.5 : 0;
    const leader = (tag) => `M${clamp(tag.x, tag.left + 6, tag.left + tag.width - 6)},${LANE * (tag.lane + 1) - 2}L${tag.x},${top}V${floor}`;
    const focused = this.svg.contains(this.focused) ? this.edgeOf(this.focused) : undefined;
    this.svg.setAttribute("height", height);
    this.svg.replaceChildren(
      ...this.bars(top, floor),
      shape("line", { class: "axis", x1: axis.left, x2: axis.right, y1: floor, y2: floor }),
      ...ticksAcross(this.data.ticks.map((value) => ({ x: axis.xOf(value - middle), label: axis.label(value) })), floor, width, this.root),
      shape("rect", { class: "plot", x: axis.left, y: top, width: axis.right - axis.left, height: floor - top }),
      shape("path", { class: "leader", d: tags.map(leader).join("") }),
      ...tags.map((tag, index) => this.edge(tag, index, top, floor)),
    );
    this.find(`[data-index="${focused}"]`)?.focus({ preventScroll: true });
  }
}

CLASSES.bins = BinEditor;
