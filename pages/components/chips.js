// A category's values as chips, which are dragged into named groups.
// A gesture names a group by one of its members, so a rename on its way cannot mislead it.

const CHIPS_PER_GROUP = 150; // Further values are found by searching.
const FEW_VALUES = 12; // Up to this many need no search field.

// These are in pixels.
const SCROLL_MARGIN = 30; // A drag this near to the panel's top or bottom scrolls it.
const SCROLL_STEP = 12;
const NAVIGATION_HEIGHT = 60; // Streamlit's bar covers the top of the window.
const GHOST_OFFSET = 8; // from the pointer to the copy of the chip that follows it

const canScroll = (element) =>
  element.scrollHeight > element.clientHeight && /auto|scroll/.test(getComputedStyle(element).overflowY);

// Make the branches of a node's split: one for each group, and one for each value in none. See `drawOutcome`.
function branchesOf(values, words) {
  return [...Map.groupBy(values, (value) => value.group ?? value).values()].map((members) => {
    const labels = members.map((value) => value.label);
    const parts = members.map((value) => value.sums);
    return { labels, label: labels.join(words.or), parts, holds: (label) => labels.includes(label) };
  });
}

// `picked` holds the labels of the chips that were clicked, and move together. A value outside every group
// is "loose", and its `group` is null. An element on which chips can be dropped has the `move` that this makes.
class GroupEditor extends Component {
  constructor(root) {
    super(root);
    this.picked = new Set();
    this.search = this.find("input");
    this.search.oninput = () => this.draw();
    this.find(".all").onclick = () => {
      this.picked = new Set(this.matchingSearch(this.data.values).map((value) => value.label));
      this.draw();
    };
  }

  update(data) {
    const isOtherColumn = this.data?.column !== data.column;
    if (isOtherColumn) {
      this.search.value = "";
      this.picked.clear();
    }
    // The groups on screen are ahead of the server's until it has seen every gesture.
    if (isOtherColumn || !this.outbox.length) this.data = structuredClone(data);
    if (isOtherColumn || !this.focused?.matches(".typing")) this.draw();
    drawMissing(this);
  }

  matchingSearch(values) {
    const wanted = this.search.value.trim().toLowerCase();
    return values.filter((value) => value.label.toLowerCase().includes(wanted));
  }

  // Give the values as they would be after a move. With the `kind` "join", those with these `labels` go to the group
  // of the value `member`, which gets one if it is loose. With "new" they form a group, and with "loose" they leave theirs.
  valuesAfter(labels, { kind, member = null }) {
    const joined = this.data.values.find((value) => value.label === member);
    // Until the server names a new group, it has an invisible name that no other has.
    const placeholderName = "\u2060".repeat(this.sent + 1);
    const group = kind === "loose" ? null : (joined?.group ?? placeholderName);
    const isMoved = (value) => labels.includes(value.label) || value === joined;
    return this.data.values.map((value) => (isMoved(value) ? { ...value, group } : value));
  }

  // Move values on screen, and report it. The editor of a node's split also reports all the branches.
  moveValues(labels, move) {
    const { groups, column, outcome } = this.data;
    const values = this.valuesAfter(labels, move);
    const inUse = new Set(values.map((value) => value.group));
    this.data.values = values;
    this.data.groups = [...new Set([...groups, ...inUse])].filter((name) => name !== null && inUse.has(name));
    this.picked.clear();
    const branches = outcome && branchesOf(values, this.words).map((branch) => branch.labels);
    this.report({ kind: move.kind, column, values: labels, member: move.member ?? null, branches });
    this.draw();
  }

  // Show what a node's split gives with these values. The tables may be out of sight under the chips, so the gain
  // also stands above them, and each group's rate in its box.
  showOutcome(values) {
    const { words } = this;
    const { outcome } = this.data;
    const split = drawOutcome(this, () => branchesOf(values, words));
    const gainLine = this.find(".gain");
    gainLine.hidden = !split;
    if (!split) return;
    gainLine.replaceChildren(html("b", {}, words.yours), html("span", {}, gainText(split, outcome, words)));
    for (const rate of this.root.querySelectorAll(".rate")) {
      const member = values.find((value) => value.group === rate.group);
      const branch = member && split.branches.find(({ labels }) => labels?.includes(member.label));
      rate.textContent = branch ? rateText(branch.sums, outcome) : "";
    }
  }

  togglePicked(label) {
    if (this.picked.has(label)) this.picked.delete(label);
    else this.picked.add(label);
    this.draw();
  }

  chipElement({ label, counts, group }) {
    const attributes = { class: "chip", "aria-pressed": this.picked.has(label) };
    const chip = html("button", attributes, html("span", {}, label), ...countAndClassBar(counts, this.data.colours));
    chip.label = label;
    if (group === null) chip.move = { kind: "join", member: label };
    chip.onclick = (event) => {
      const isFromKeyboard = !event.detail; // `followChip` deals with a pointer's click.
      if (isFromKeyboard) this.togglePicked(label);
    };
    chip.onpointerdown = (press) => {
      if (press.button === PRIMARY_BUTTON) this.followChip(press, chip);
    };
    return chip;
  }

  // Scroll the panel that holds this component, if the pointer is near its top or bottom.
  scrollNearEdges({ clientY }) {
    let panel = this.root.getRootNode().host;
    while (panel && !canScroll(panel)) panel = panel.parentElement;
    if (!panel) return;
    const { top, bottom } = panel.getBoundingClientRect();
    let step = 0;
    if (clientY > bottom - SCROLL_MARGIN) step = SCROLL_STEP;
    else if (clientY < Math.max(top, NAVIGATION_HEIGHT) + SCROLL_MARGIN) step = -SCROLL_STEP;
    panel.scrollBy(0, step);
  }

  // Find what a dragged chip would be dropped on: another loose chip if it is loose itself, or else a group's box.
  dropTargetAt({ clientX, clientY }, chip) {
    const underPointer = this.root.getRootNode().elementsFromPoint(clientX, clientY);
    const targets = underPointer.filter((element) => element.move);
    const looseChip = targets.find((element) => element !== chip && element.matches(".chip"));
    if (looseChip && chip.move) return looseChip;
    return targets.find((element) => element.matches(".group"));
  }

  // Follow a press on a chip. A click picks it. A drag moves it, with the other picked chips if it is one of them.
  followChip(press, chip) {
    const labels = this.picked.has(chip.label) ? [...this.picked] : [chip.label];
    const ghostText = labels.length > 1 ? `${chip.label} +${labels.length - 1}` : chip.label;
    const ghost = html("div", { class: "chip ghost" }, ghostText);
    let target = null;
    this.isDragging = true;
    const endDrag = () => {
      this.isDragging = false;
      ghost.remove();
    };
    followDrag(press, {
      move: (event) => {
        target?.classList.remove("over");
        target = this.dropTargetAt(event, chip);
        target?.classList.add("over");
        this.showOutcome(target ? this.valuesAfter(labels, target.move) : this.data.values);
        const { left, top } = this.root.getBoundingClientRect();
        ghost.style.left = `${(event.clientX - left) / zoomOf(this.root) + GHOST_OFFSET}px`;
        ghost.style.top = `${(event.clientY - top) / zoomOf(this.root) + GHOST_OFFSET}px`;
        this.root.append(ghost);
        this.scrollNearEdges(event);
      },
      drop: () => {
        endDrag();
        if (target) this.moveValues(labels, target.move);
        else this.draw();
      },
      click: () => {
        endDrag();
        this.togglePicked(chip.label);
      },
      cancel: () => {
        endDrag();
        this.draw();
      },
    });
  }

  // Make a box of chips. Its `kind` is the move that a drop on it makes: see `valuesAfter`.
  // With `hasSummary`, it shows the count and the classes of all its values together.
  groupElement(kind, title, values, { hasSummary }) {
    const { colours } = this.data;
    const matching = this.matchingSearch(values);
    const chips = matching.slice(0, CHIPS_PER_GROUP).map((value) => this.chipElement(value));
    const members = html("div", { class: "members" }, ...chips);
    if (matching.length > CHIPS_PER_GROUP) members.append(html("span", { class: "hint" }, this.words.more));
    const counts = colours.map((_, classIndex) => values.reduce((sum, value) => sum + value.counts[classIndex], 0));
    const summary = hasSummary && values.length ? countAndClassBar(counts, colours).reverse() : [];
    if (this.data.outcome && kind === "join") {
      summary.push(Object.assign(html("small", { class: "rate", title: this.words.figure }), { group: values[0].group }));
    }
    const moveHere = html("button", { class: "here" }, this.words.here);
    const head = html("div", { class: "head" }, title, ...summary, moveHere);
    const group = html("div", { class: `group ${kind}` }, head, members);
    group.move = { kind, member: kind === "join" ? values[0].label : null };
    moveHere.hidden = !this.picked.size;
    moveHere.onclick = () => this.moveValues([...this.picked], group.move);
    return group;
  }

  // Make the field that renames the group of the value `member`.
  nameField(name, member) {
    const field = html("input", { value: name, "aria-label": this.words.name, title: this.words.rename });
    field.label = member; // `draw` finds the field again by this, to give it back the focus.
    field.oninput = () => field.classList.add("typing");
    field.onchange = () => {
      field.classList.remove("typing");
      this.report({ kind: "rename", column: this.data.column, member, name: field.value });
    };
    return field;
  }

  draw() {
    if (this.isDragging) return; // Nothing may move under the pointer.
    const { values, groups, rest, outcome } = this.data;
    const membersOf = Map.groupBy(values, (value) => value.group);
    const focused = this.focused;
    const namedGroups = groups
      .filter((name) => membersOf.has(name))
      .map((name) => {
        const members = membersOf.get(name);
        const title = outcome ? html("b", {}, name) : this.nameField(name, members[0].label); // A branch has no name.
        return this.groupElement("join", title, members, { hasSummary: true });
      });
    const looseValues = membersOf.get(null) ?? [];
    this.find(".groups").replaceChildren(
      ...namedGroups,
      // If `rest` names them, the loose values form a group too.
      this.groupElement("loose", html("b", {}, this.words.loose), looseValues, { hasSummary: Boolean(rest) }),
      this.groupElement("new", html("b", {}, this.words.new), [], { hasSummary: false }),
    );
    this.showOutcome(values);
    this.search.placeholder = this.words.find;
    this.find(".top").hidden = values.length <= FEW_VALUES;
    this.find(".all").hidden = !this.search.value;
    if (focused?.label === undefined) return;
    const redrawn = [...this.root.querySelectorAll(focused.tagName)].find((element) => element.label === focused.label);
    redrawn?.focus({ preventScroll: true });
  }
}

CLASSES.chips = GroupEditor;
