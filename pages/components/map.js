// Two columns as a map: the rows are points, and the tree's regions lie behind them.

const [TOP, BELOW, RIGHT, LONGEST_LABEL] = [8, 22, 6, 96];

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

  shortened(label, room) {
    const letters = [...label];
    while (letters.length > 1 && textWidth(`${letters.join("")}…`, this.root, 12) > room) letters.pop();
    return textWidth(label, this.root, 12) <= room ? label : `${letters.join("")}…`;
  }

  regions(x, y) {
    const { across, up, predicted, leaves, colours, marked } = this.data;
    const lines = [];
    const areas = leaves.flatMap((column, i) =>
      column.map((leaf, j) => {
        const [left, right, low, high] = [x(across.borders[i]), x(across.borders[i + 1]), y(up.borders[j]), y(up.borders[j + 1])];
        const differs = (a, b) => leaves[a][b] !== leaf || predicted[a][b] !== predicted[i][j];
        if (i && differs(i - 1, j)) lines.push(`M${left},${low}V${high}`);
        if (j && differs(i, j - 1)) lines.push(`M${left},${low}H${right}`);
        const kind = marked.includes(leaf) ? "region marked" : "region";
        return shape("rect", { class: kind, x: left, y: high, width: right - left, height: low - high, fill: colours[predicted[i][j]], "data-leaf": leaf });
      }),
    );
    return [...areas, shape("path", { class: "border", d: lines.join("") })];
  }

  draw() {
    const { across, up, classes, colours, selection, steps } = this.data;
    const [width, height] = [this.root.clientWidth, Math.round(clamp(innerHeight * 0.62 - 245, 200, 480))];
    if (!width) return;
    const side = up.ticks.map(([place, label]) => [place, this.shortened(label, LONGEST_LABEL)]);
    const left = 8 + Math.max(0, ...side.map(([, label]) => textWidth(label, this.root, 12)));
    const x = (place) => left + place * (width - left - RIGHT);
    const y = (place) => height - BELOW - place * (height - BELOW - TOP);
    const band = across.isCategory ? (width - left) / across.ticks.length - 8 : Infinity;
    const below = across.ticks.map(([place, label]) => ({ x: x(place), label: this.shortened(label, Math.max(band, 22)) }));
    const step = Math.ceil(15 / Math.min(15, ...side.slice(1).map(([place], i) => y(side[i][0]) - y(place))));
    const radius = classes.length > 400 ? 2 : classes.length > 60 ? 2.8 : 4.5;
    const frame = ([low, high], [bottom, top]) =>
      shape("rect", { class: "selection", x: x(low), y: y(top), width: x(high) - x(low), height: y(bottom) - y(top) });
    this.svg.setAttribute("height", height);
    this.svg.replaceChildren(
      ...this.regions(x, y),
      ...classes.map((k, i) => shape("circle", { cx: x(across.points[i]), cy: y(up.points[i]), r: radius, fill: colours[k] })),
      ...(steps ? [shape("path", { class: "steps", d: `M${x(0)},${y(steps[0])}${steps.map((place, i) => `V${y(place)}H${x(across.borders[i + 1])}`).join("")}` })] : []),
      ...(selection ? [frame(...selection)] : []),
      ...ticksAcross(below, height - BELOW, width, this.root),
      ...side.filter((_, i) => i % step === 0).map(([place, label]) => shape("text", { class: "tick up", x: left - 5, y: y(place) + 4 }, label)),
    );
  }
}

CLASSES.map = MapViewer;
