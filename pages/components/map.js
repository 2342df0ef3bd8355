// Two columns as a map: the rows are points, and the tree's regions lie behind them.
// In the data, `across` and `up` are the two axes, and a place on either runs from 0 to 1.

// These are in pixels.
const TOP_MARGIN = 8;
const BOTTOM_MARGIN = 22;
const RIGHT_MARGIN = 6;
const LABEL_GAP = 8;
const LONGEST_LABEL = 96; // on the upright axis
const LEAST_LABEL_ROOM = 22; // on the level axis
const LABEL_HEIGHT = 15;
const LEAST_HEIGHT = 200;
const MOST_HEIGHT = 480;

function pointRadius(nPoints) {
  if (nPoints > 400) return 2;
  if (nPoints > 60) return 2.8;
  return 4.5;
}

// The methods that make shapes take `x` and `y`, which turn a place on an axis into pixels.
class MapViewer extends Component {
  constructor(root) {
    super(root);
    this.svg = this.find("svg");
    this.onResize(() => this.draw());
    this.svg.onpointerdown = (press) => {
      const { leaf } = press.target.dataset;
      if (leaf) followDrag(press, { move() {}, click: () => this.report({ leaf: Number(leaf) }) });
    };
  }

  update(data) {
    this.data = data;
    this.draw();
  }

  labelWidth(label) {
    return textWidth(label, this.root, TICK_FONT_PIXELS);
  }

  // Cut a label short with an ellipsis, if it is wider than `room` pixels.
  shortened(label, room) {
    if (this.labelWidth(label) <= room) return label;
    const letters = [...label];
    while (letters.length > 1 && this.labelWidth(`${letters.join("")}…`) > room) letters.pop();
    return `${letters.join("")}…`;
  }

  // Make a rectangle for each cell of the grid, and one path along the borders between leaves or predictions.
  regionShapes(x, y) {
    const { across, up, predicted, leaves, colours, marked } = this.data;
    const borderLines = [];
    const areas = leaves.flatMap((column, i) =>
      column.map((leaf, j) => {
        const left = x(across.borders[i]);
        const right = x(across.borders[i + 1]);
        const bottom = y(up.borders[j]);
        const top = y(up.borders[j + 1]);
        const differsFrom = (a, b) => leaves[a][b] !== leaf || predicted[a][b] !== predicted[i][j];
        if (i > 0 && differsFrom(i - 1, j)) borderLines.push(`M${left},${bottom}V${top}`);
        if (j > 0 && differsFrom(i, j - 1)) borderLines.push(`M${left},${bottom}H${right}`);
        return shape("rect", {
          class: marked.includes(leaf) ? "region marked" : "region",
          x: left,
          y: top,
          width: right - left,
          height: bottom - top,
          fill: colours[predicted[i][j]],
          "data-leaf": leaf,
        });
      }),
    );
    return [...areas, shape("path", { class: "border", d: borderLines.join("") })];
  }

  pointShapes(x, y) {
    const { across, up, classes, colours } = this.data;
    const r = pointRadius(classes.length);
    return classes.map((classIndex, row) =>
      shape("circle", { cx: x(across.points[row]), cy: y(up.points[row]), r, fill: colours[classIndex] }),
    );
  }

  // Make the stepped line of a regression tree's predictions, if the data has one.
  stepShapes(x, y) {
    const { across, steps } = this.data;
    if (!steps) return [];
    const stairs = steps.map((place, i) => `V${y(place)}H${x(across.borders[i + 1])}`);
    return [shape("path", { class: "steps", d: `M${x(0)},${y(steps[0])}${stairs.join("")}` })];
  }

  // Make the frame around the selected part of the map, if there is one.
  selectionShapes(x, y) {
    if (!this.data.selection) return [];
    const [[left, right], [bottom, top]] = this.data.selection;
    const size = { width: x(right) - x(left), height: y(bottom) - y(top) };
    return [shape("rect", { class: "selection", x: x(left), y: y(top), ...size })];
  }

  // Make the labels of the upright axis, which end at `right`. It keeps every nth, so that none overlap.
  upLabelShapes(ticks, right, y) {
    const distances = ticks.slice(1).map(({ place }, i) => y(ticks[i].place) - y(place));
    const nth = Math.ceil(LABEL_HEIGHT / Math.min(LABEL_HEIGHT, ...distances));
    return ticks
      .filter((_, i) => i % nth === 0)
      .map(({ place, label }) => shape("text", { class: "tick up", x: right, y: y(place) + 4 }, label));
  }

  draw() {
    const { across, up } = this.data;
    const width = this.root.clientWidth;
    if (!width) return;
    const height = Math.round(clamp(innerHeight * 0.62 - 245, LEAST_HEIGHT, MOST_HEIGHT));
    const floor = height - BOTTOM_MARGIN;
    const upTicks = up.ticks.map(([place, label]) => ({ place, label: this.shortened(label, LONGEST_LABEL) }));
    const left = LABEL_GAP + Math.max(0, ...upTicks.map(({ label }) => this.labelWidth(label)));
    const x = (place) => left + place * (width - left - RIGHT_MARGIN);
    const y = (place) => floor - place * (floor - TOP_MARGIN);
    const roomPerLabel = across.isCategory ? (width - left) / across.ticks.length - LABEL_GAP : Infinity;
    const labelRoom = Math.max(roomPerLabel, LEAST_LABEL_ROOM);
    const acrossTicks = across.ticks.map(([place, label]) => ({ x: x(place), label: this.shortened(label, labelRoom) }));
    this.svg.setAttribute("height", height);
    this.svg.replaceChildren(
      ...this.regionShapes(x, y),
      ...this.pointShapes(x, y),
      ...this.stepShapes(x, y),
      ...this.selectionShapes(x, y),
      ...ticksAcross(acrossTicks, floor, width, this.root),
      ...this.upLabelShapes(upTicks, left - 5, y),
    );
  }
}

CLASSES.map = MapViewer;
