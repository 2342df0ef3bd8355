// A category's values as chips, which are dragged into named groups.

const CHIPS_PER_GROUP = 150;
const SCROLL_MARGIN = 60;

class GroupEditor {
  constructor(root) {
    this.root = root;
    this.picked = new Set();
    this.search = root.querySelector("input");
    this.search.oninput = () => this.draw();
    root.querySelector(".all").onclick = () => {
      this.picked = new Set(this.found(this.data.values).map((value) => value.label));
      this.draw();
    };
  }

  update(data, report) {
    const before = this.data;
    Object.assign(this, { data, report });
    if (JSON.stringify(before) === JSON.stringify(data)) return;
    if (before?.column !== data.column) this.search.value = "";
    this.picked.clear();
    this.root.querySelector(".legend").replaceChildren(...legendOf(data.legend));
    this.draw();
  }

  found(values) {
    const wanted = this.search.value.trim().toLowerCase();
    return values.filter((value) => value.label.toLowerCase().includes(wanted));
  }

  move(labels, group) {
    this.report({ column: this.data.column, values: labels, group });
  }

  mix(counts) {
    const total = counts.reduce((a, b) => a + b, 0);
    const parts = counts.flatMap((count, k) => (count ? [swatch(this.data.colours[k], count / total)] : []));
    return [html("small", {}, total.toLocaleString("en")), html("span", { class: "mix" }, ...parts)];
  }

  chip(value) {
    const chip = html("button", { class: "chip", "aria-pressed": this.picked.has(value.label) });
    chip.append(html("span", {}, value.label), ...this.mix(value.counts));
    // Dropping on a loose value makes a group of the two.
    if (value.group === null) chip.receive = (labels) => this.move([value.label, ...labels], this.data.unusedName);
    const toggle = () => {
      if (!this.picked.delete(value.label)) this.picked.add(value.label);
      chip.setAttribute("aria-pressed", this.picked.has(value.label));
      this.offerMoves();
    };
    chip.onclick = (event) => event.detail || toggle(); // From the keyboard.
    chip.onpointerdown = (press) => press.button || this.drag(press, chip, value.label, toggle);
    return chip;
  }

  drag(press, chip, label, click) {
    const labels = this.picked.has(label) ? [...this.picked] : [label];
    const ghost = html("button", { class: "chip ghost" }, labels.length > 1 ? `${labels.length} values` : label);
    let target = null;
    const end = () => {
      ghost.remove();
      target?.classList.remove("over");
    };
    const move = (event) => {
      end();
      const under = this.root.getRootNode().elementsFromPoint(event.clientX, event.clientY);
      const loose = under.find((own) => own.receive && own !== chip && own.matches(".chip"));
      const group = under.find((own) => own.receive && own.matches(".group"));
      target = loose && chip.receive ? loose : group;
      target?.classList.add("over");
      this.root.append(ghost);
      Object.assign(ghost.style, { left: `${event.clientX + 8}px`, top: `${event.clientY + 8}px` });
      const step = event.clientY > innerHeight - SCROLL_MARGIN ? 14 : event.clientY < 2.5 * SCROLL_MARGIN ? -14 : 0;
      document.querySelector('[data-testid="stMain"]')?.scrollBy(0, step);
    };
    const drop = () => {
      end();
      target?.receive(labels);
    };
    followDrag(press, { move, drop, click, cancel: end });
  }

  offerMoves() {
    for (const button of this.root.querySelectorAll(".here")) button.hidden = !this.picked.size;
  }

  group(name, head, values, kind = "") {
    const here = html("button", { class: "here" }, "Move here");
    const found = this.found(values);
    const members = html("div", { class: "members" }, ...found.slice(0, CHIPS_PER_GROUP).map((own) => this.chip(own)));
    if (found.length > CHIPS_PER_GROUP) {
      members.append(html("span", { class: "hint" }, `and ${found.length - CHIPS_PER_GROUP} more: search for them`));
    }
    const counts = this.data.colours.map((_, k) => values.reduce((sum, value) => sum + value.counts[k], 0));
    const summary = values.length && (name !== null || this.data.rest) ? this.mix(counts).reverse() : [];
    summary[1]?.append(" rows");
    const group = html("div", { class: `group ${kind}` }, html("div", { class: "head" }, head, ...summary, here), members);
    group.receive = (labels) => this.move(labels, name);
    here.onclick = () => group.receive([...this.picked]);
    return group;
  }

  draw() {
    const { values, groups, rest, unusedName } = this.data;
    const members = Map.groupBy(values, (value) => value.group);
    const named = groups.map((name) => {
      const input = html("input", { value: name, "aria-label": "Group name", title: "Rename it, or empty it to ungroup" });
      input.onchange = () => this.move(members.get(name).map((value) => value.label), input.value);
      return this.group(name, input, members.get(name) ?? []);
    });
    const loose = html("b", {}, rest ? `Everything else: ${rest}` : "Not grouped");
    this.root.querySelector(".groups").replaceChildren(
      ...named,
      this.group(unusedName, html("b", {}, "+ New group"), [], "new"),
      this.group(null, loose, members.get(null) ?? [], "loose"),
    );
    this.root.querySelector(".all").hidden = !this.search.value;
    this.offerMoves();
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".chips");
  root.editor ??= new GroupEditor(root);
  root.editor.update(data, (gesture) => setTriggerValue("gesture", gesture));
}
