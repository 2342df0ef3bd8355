// A histogram stacked by class, on which bin edges are dragged, added and removed.

// These are in pixels.
const LANE_HEIGHT = 27; // one row of the edges' tags, above the bars
const LEADER_HEIGHT = 6; // between the tags and the bars
const TICKS_HEIGHT = 20;
const SIDE_MARGIN = 8;
const TARGET_SIZE = 24; // the width of an edge's grip, and the side of the × that removes it
const TAG_PADDING = 32; // a tag's width beyond that of its label, with the ×
const LEAST_HEIGHT_UNDER_TAGS = 107;
const MOST_HEIGHT = 340;
const PHONE_PIXELS = 640; // A narrower window counts as a phone.
const HEIGHT_ON_A_PHONE = 230;

const KEY_PAUSE_MS = 350; // An edge that the arrow keys move is reported after this long without a key.

// `edges` are the values on screen, and `edgesBefore` those from before the gesture under way.
// `isHolding` is true while the pointer or the arrow keys hold an edge.
class BinEditor extends Component {
  constructor(root) {
    super(root);
    this.svg = this.find("svg");
    this.sharesBox = this.find("input");
    this.sharesBox.onchange = () => this.draw();
    this.svg.onpointerdown = (press) => this.onPress(press);
    this.svg.onkeydown = (event) => this.onKey(event);
    this.onResize(() => this.draw());
  }

  update(data) {
    // The edges on screen are ahead of the server's while a gesture is under way or not yet acknowledged.
    const isAhead = this.isHolding || this.outbox.length > 0;
    if (data.column !== this.data?.column || !isAhead) {
      this.edges = [...data.edges];
      this.edgesBefore = [...data.edges];
    }
    this.data = data;
    this.draw();
    drawMissing(this);
  }

  // End the gesture, and report the edges that it added and removed.
  commit() {
    this.isHolding = false;
    this.edges = [...new Set(this.edges)];
    // A column takes only the difference, since edges that were just typed may not have been drawn yet.
    const added = this.edges.filter((edge) => !this.edgesBefore.includes(edge));
    const removed = this.edgesBefore.filter((edge) => !this.edges.includes(edge));
    this.edgesBefore = [...this.edges];
    this.report({ kind: "edges", column: this.data.column, added, removed, edges: [...this.edges] });
    // The drawing waits a moment, so that the request leaves first.
    setTimeout(() => {
      if (!this.isHolding) this.draw();
    }, 1);
  }

  moveEdge(index, value) {
    this.isHolding = true;
    this.edges[index] = value;
    this.draw();
  }

  // Let go of an edge that was not moved, and show the server's edges, which may have changed meanwhile.
  letGo() {
    this.isHolding = false;
    this.update(this.data);
  }

  addEdge(value) {
    this.edges.push(value);
    this.commit();
  }

  removeEdge(index) {
    this.edges.splice(index, 1);
    this.commit();
  }

  // A click on the bars adds an edge, a drag moves one, and a click on its × removes it.
  onPress(press) {
    if (press.button !== PRIMARY_BUTTON) return;
    const index = this.edgeIndexOf(press.target);
    const xOf = (event) => (event.clientX - this.svg.getBoundingClientRect().left) / zoomOf(this.root);
    if (index === undefined) {
      const add = () => this.addEdge(this.axis.roundValueAt(xOf(press)));
      if (press.target.matches(".plot")) followDrag(press, { move() {}, click: add });
      return;
    }
    const gripOffset = xOf(press) - this.axis.xOf(this.edges[index]);
    const isRemoving = press.target.matches(".remove");
    this.isHolding = true;
    followDrag(press, {
      move: (event) => this.moveEdge(index, this.axis.roundValueAt(xOf(event) - gripOffset)),
      drop: () => this.commit(),
      cancel: () => this.commit(),
      click: () => (isRemoving ? this.removeEdge(index) : this.letGo()),
    });
  }

  onKey(event) {
    const index = this.edgeIndexOf(event.target);
    if (event.key === "Delete" || event.key === "Backspace") this.removeEdge(index);
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    this.moveEdge(index, this.axis.stepFrom(this.edges[index], direction));
    clearTimeout(this.keyTimer);
    this.keyTimer = setTimeout(() => this.commit(), KEY_PAUSE_MS);
  }

  // Give the index of the edge that an element is part of, or undefined.
  edgeIndexOf(element) {
    const edge = element?.closest(".edge");
    return edge ? Number(edge.dataset.index) : undefined;
  }

  // Make a rectangle for each class in each bar, between the heights `top` and `floor`.
  barShapes(top, floor) {
    const { counts, colours, logarithmic } = this.data;
    const { left, barWidth } = this.axis;
    const totals = counts.map((byClass) => byClass.reduce((a, b) => a + b, 0));
    const tallest = Math.max(...totals);
    return counts.flatMap((byClass, bar) => {
      const relativeHeight = logarithmic ? Math.log1p(totals[bar]) / Math.log1p(tallest) : totals[bar] / tallest;
      const barHeight = (floor - top) * (this.sharesBox.checked ? 1 : relativeHeight);
      const x = left + bar * barWidth + 0.5;
      let y = floor;
      return byClass.flatMap((count, classIndex) => {
        if (!count) return [];
        const height = (barHeight * count) / totals[bar];
        y -= height;
        return shape("rect", { x, y, width: Math.max(1, barWidth - 1), height, fill: colours[classIndex] });
      });
    });
  }

  // Make an edge's slider: an unseen grip across the bars, and its tag with the value and a ×.
  edgeShape({ value, label, x, left, width, lane, isCrowded }, index, top, floor) {
    const y = 2 + LANE_HEIGHT * lane;
    const baseline = y + 17;
    const right = left + width;
    const attributes = {
      class: isCrowded ? "edge crowded" : "edge",
      "data-index": index,
      tabindex: 0,
      role: "slider",
      "aria-label": this.words.edge,
      "aria-valuemin": this.data.bounds[0],
      "aria-valuemax": this.data.bounds.at(-1),
      "aria-valuenow": value,
      "aria-valuetext": label,
    };
    return shape(
      "g",
      attributes,
      shape("rect", { class: "grip", x: x - TARGET_SIZE / 2, y: top, width: TARGET_SIZE, height: floor - top }),
      shape("rect", { class: "tag", x: left, y, width, height: LANE_HEIGHT - 3, rx: 5 }),
      shape("text", { x: left + width / 2 - 9, y: baseline }, label),
      shape("text", { x: right - TARGET_SIZE / 2, y: baseline }, "×"),
      shape("rect", { class: "remove", x: right - TARGET_SIZE, y, width: TARGET_SIZE, height: TARGET_SIZE, rx: 5 }),
    );
  }

  // Write the path of an edge's line, which leads from its tag to the top of the bars, and down through them.
  leaderPath(tag, top, floor) {
    const startX = clamp(tag.x, tag.left + 6, tag.left + tag.width - 6); // clear of the rounded corners
    const startY = LANE_HEIGHT * (tag.lane + 1) - 2;
    return `M${startX},${startY}L${tag.x},${top}V${floor}`;
  }

  // Work out the `top` of the bars and the `height` of the whole picture, for so many lanes of tags.
  frameFor(nLanes) {
    const top = LANE_HEIGHT * nLanes + LEADER_HEIGHT;
    const leftForOthers = this.data.isCompact ? 167 : 90;
    const wanted = innerWidth < PHONE_PIXELS ? HEIGHT_ON_A_PHONE : innerHeight * 0.4 - leftForOthers;
    return { top, height: Math.round(clamp(wanted, top + LEAST_HEIGHT_UNDER_TAGS, MOST_HEIGHT)) };
  }

  // Make the branches into which the edges on screen cut a node's rows. See `drawOutcome`.
  branches() {
    const ends = [-Infinity, ...new Set(this.edges.toSorted((a, b) => a - b)), Infinity];
    return ends.slice(1).map((high, index) => {
      const low = ends[index];
      const holds = (value) => low < value && value <= high;
      const above = low === -Infinity ? [] : [this.words.over.replace("{}", () => this.axis.label(low))];
      const upTo = high === Infinity ? [] : [this.words.upTo.replace("{}", () => this.axis.label(high))];
      const parts = this.data.steps.filter(([value]) => holds(value)).map(([, sums]) => sums);
      return { label: [...above, ...upTo].join(" ") || this.words.anyValue, parts, holds };
    });
  }

  draw() {
    const width = this.root.clientWidth;
    if (!width) return;
    const AxisClass = axisClassFor(this.data.dates);
    const axis = new AxisClass(this.data, SIDE_MARGIN, width - SIDE_MARGIN);
    this.axis = axis;
    const tags = this.edges.map((value) => ({ value, label: axis.label(value), x: axis.xOf(value) }));
    for (const tag of tags) tag.width = textWidth(tag.label, this.root, 13, 700) + TAG_PADDING; // in bins.css's font
    const nLanes = placeTags(tags, width);
    // Nothing may move under the finger, although tags change lanes and a phone's window changes height.
    if (!this.isHolding || !this.frame) this.frame = this.frameFor(nLanes);

    const shownData = { ...this.data, edges: this.edges };
    const inputs = JSON.stringify([width, this.frame, this.sharesBox.checked, this.words, shownData]);
    if (inputs === this.lastDrawn) return; // Letting go and the server's answer mostly change nothing.
    this.lastDrawn = inputs;

    const { top, height } = this.frame;
    const floor = height - TICKS_HEIGHT;
    const tickShift = this.data.hasBarPerValue ? 0.5 : 0; // puts a value's tick under the middle of its bar
    const ticks = this.data.ticks.map((value) => ({ x: axis.xOf(value - tickShift), label: axis.label(value) }));
    const focusedIndex = this.svg.contains(this.focused) ? this.edgeIndexOf(this.focused) : undefined;
    this.svg.setAttribute("height", height);
    this.svg.replaceChildren(
      ...this.barShapes(top, floor),
      shape("line", { class: "axis", x1: axis.left, x2: axis.right, y1: floor, y2: floor }),
      ...ticksAcross(ticks, floor, width, this.root),
      shape("rect", { class: "plot", x: axis.left, y: top, width: axis.right - axis.left, height: floor - top }),
      shape("path", { class: "leader", d: tags.map((tag) => this.leaderPath(tag, top, floor)).join("") }),
      ...tags.map((tag, index) => this.edgeShape(tag, index, top, floor)),
    );
    drawOutcome(this, () => this.branches());
    this.find(`[data-index="${focusedIndex}"]`)?.focus({ preventScroll: true });
  }
}

CLASSES.bins = BinEditor;
