// A category's values as chips, which are dragged into named groups.
// A gesture names a group by one of its members, so a rename on its way cannot mislead it.

const CHIPS_PER_GROUP = 150;
const FEW_VALUES = 12;
const SCROLL_MARGIN = 30;

class GroupEditor extends Component {
  constructor(root) {
    super(root);
    this.picked = new Set();
    this.search = this.find("input");
    this.search.oninput = () => this.draw();
    this.find(".all").onclick = () => {
      this.picked = new Set(this.found(this.data.values).map((value) => value.label));
      this.draw();
    };
  }

  update(data) {
    const isOther = this.data?.column !== data.column;
    if (isOther) {
      this.search.value = "";
      this.picked.clear();
    }
    // The groups on screen are ahead of the server's until it has seen every gesture.
    if (isOther || !this.outbox.length) this.data = structuredClone(data);
    if (isOther || !this.focused?.matches(".typing")) this.draw();
    drawMissing(this);
  }

  found(values) {
    const wanted = this.search.value.trim().toLowerCase();
    return values.filter((value) => value.label.toLowerCase().includes(wanted));
  }

  // To the group of the value `member`, to a "new" group, or out among the "loose" values.
  move(labels, to, member = null) {
    const { values, groups, column } = this.data;
    const host = values.find((value) => value.label === member);
    const group = to === "loose" ? null : (host?.group ?? "\u2060".repeat(this.sent + 1)); // The server names it.
    if (group !== null && !groups.includes(group)) groups.push(group);
    for (const value of values) if (labels.includes(value.label) || value === host) value.group = group;
    this.data.groups = groups.filter((name) => values.some((value) => value.group === name));
    this.picked.clear();
    this.report({ kind: to, column, values: labels, member });
    this.draw();
  }

  chip({ label, counts, group }) {
    const chip = html("button", { class: "chip", "aria-pressed": this.picked.has(label) }, html("span", {}, label), ...classMix(counts, this.data.colours));
    chip.label = label;
    if (group === null) chip.receive = (labels) => this.move(labels, "join", label);
    const toggle = () => {
      if (!this.picked.delete(label)) this.picked.add(label);
      this.draw();
    };
    chip.onclick = (event) => event.detail || toggle(); // From the keyboard.
    chip.onpointerdown = (press) => press.button || this.drag(press, chip, toggle);
    return chip;
  }

  scrollNear(event) {
    let panel = this.root.getRootNode().host;
    while (panel && !(panel.scrollHeight > panel.clientHeight && /auto|scroll/.test(getComputedStyle(panel).overflowY))) panel = panel.parentElement;
    const { top, bottom } = panel?.getBoundingClientRect() ?? {};
    panel?.scrollBy(0, event.clientY > bottom - SCROLL_MARGIN ? 12 : event.clientY < Math.max(top, 60) + SCROLL_MARGIN ? -12 : 0);
  }

  drag(press, chip, toggle) {
    const labels = this.picked.has(chip.label) ? [...this.picked] : [chip.label];
    const ghost = html("div", { class: "chip ghost" }, labels.length > 1 ? `${chip.label} +${labels.length - 1}` : chip.label);
    let target = null;
    this.isDragging = true;
    const end = (then) => () => {
      this.isDragging = false;
      ghost.remove();
      then();
    };
    const move = (event) => {
      target?.classList.remove("over");
      const under = this.root.getRootNode().elementsFromPoint(event.clientX, event.clientY).filter((element) => element.receive);
      const loose = under.find((element) => element !== chip && element.matches(".chip"));
      target = loose && chip.receive ? loose : under.find((element) => element.matches(".group"));
      target?.classList.add("over");
      const { left, top } = this.root.getBoundingClientRect();
      Object.assign(ghost.style, { left: `${event.clientX - left + 8}px`, top: `${event.clientY - top + 8}px` });
      this.root.append(ghost);
      this.scrollNear(event);
    };
    const redraw = () => this.draw();
    followDrag(press, { move, drop: end(() => (target ? target.receive(labels) : redraw())), click: end(toggle), cancel: end(redraw) });
  }

  group(kind, head, values, hasSummary) {
    const here = html("button", { class: "here" }, this.words.here);
    const found = this.found(values);
    const members = html("div", { class: "members" }, ...found.slice(0, CHIPS_PER_GROUP).map((value) => this.chip(value)));
    if (found.length > CHIPS_PER_GROUP) members.append(html("span", { class: "hint" }, this.words.more));
    const counts = this.data.colours.map((_, k) => values.reduce((sum, value) => sum + value.counts[k], 0));
    const summary = hasSummary && values.length ? classMix(counts, this.data.colours).reverse() : [];
    const group = html("div", { class: `group ${kind}` }, html("div", { class: "head" }, head, ...summary, here), members);
    group.receive = (labels) => this.move(labels, kind, kind === "join" ? values[0].label : null);
    Object.assign(here, { hidden: !this.picked.size, onclick: () => group.receive([...this.picked]) });
    return group;
  }

  nameField(name, member) {
    const field = html("input", { value: name, "aria-label": this.words.name, title: this.words.rename });
    field.label = member;
    field.oninput = () => field.classList.add("typing");
    field.onchange = () => {
      field.classList.remove("typing");
      this.report({ kind: "rename", column: this.data.column, member, name: field.value });
    };
    return field;
  }

  draw() {
    if (this.isDragging) return; // Nothing may move under the pointer.
    const { values, groups, rest } = this.data;
    const members = Map.groupBy(values, (value) => value.group);
    const focused = this.focused;
    const named = groups.filter((name) => members.has(name)).map((name) => this.group("join", this.nameField(name, members.get(name)[0].label), members.get(name), true));
    this.find(".groups").replaceChildren(
      ...named,
      this.group("loose", html("b", {}, this.words.loose), members.get(null) ?? [], Boolean(rest)),
      this.group("new", html("b", {}, this.words.new), [], false),
    );
    this.search.placeholder = this.words.find;
    this.find(".top").hidden = values.length <= FEW_VALUES;
    this.find(".all").hidden = !this.search.value;
    if (focused?.label === undefined) return;
    [...this.root.querySelectorAll(focused.tagName)].find((element) => element.label === focused.label)?.focus({ preventScroll: true });
  }
}

CLASSES.chips = GroupEditor;
