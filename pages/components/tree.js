// The tree's gestures. The server lays it out for the room that this reports; this selects, folds and moves about.

const ZOOM_STEP = 1.3;
const PAN_STEP = 70;
const PHONE_PIXELS = 640;
const PRESENTING_SCALE = 1.5;
const SPARE_ROOM = 40; // Less than this is not worth laying the tree out again.
const RESIZE_PAUSE_MS = 120;

class TreeViewer extends Component {
  constructor(root) {
    super(root);
    this.stage = this.find(".stage");
    this.viewport = new Viewport(this.stage);
    new ResizeObserver(() => this.resized()).observe(this.stage);
    this.stage.onpointerdown = (event) => this.press(event);
    this.stage.onkeydown = (event) => this.key(event);
    this.stage.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.root.addEventListener("keydown", (event) => this.clicker(event), true);
    this.find(".bar").onclick = (event) => this.command(event.target.dataset.do);
    this.find(".menu").onchange = ({ target }) =>
      this.report({ kind: "view", name: target.name, value: target.matches("select") ? target.value : target.checked });
    const menu = this.find("details");
    menu.onfocusout = (event) => event.relatedTarget && !menu.contains(event.relatedTarget) && (menu.open = false);
    menu.ontoggle = () => {
      this.watching?.abort();
      this.watching = new AbortController();
      const shut = (event) => event.composedPath().includes(menu) || (menu.open = false);
      if (menu.open) window.addEventListener("pointerdown", shut, { signal: this.watching.signal });
    };
    menu.onkeydown = (event) => event.key === "Escape" && (menu.open = false);
  }

  get isOutline() {
    const { layout } = this.data.view;
    return layout === "outline" || (layout === "auto" && innerWidth < PHONE_PIXELS);
  }

  resized() {
    if (!this.data) return;
    this.root.classList.toggle("as-outline", this.isOutline);
    const isPresenting = this.root.matches(":fullscreen");
    this.find("[data-do=present]").textContent = this.words[isPresenting ? "leave" : "present"];
    this.viewport.leastScale = isPresenting ? PRESENTING_SCALE * Math.max(1, innerWidth / 1600) : 1;
    this.viewport.apply();
    clearTimeout(this.pause);
    this.pause = setTimeout(() => this.reportRoom(), RESIZE_PAUSE_MS);
  }

  reportRoom() {
    const { clientWidth, clientHeight } = this.stage;
    const [width, height] = [clientWidth, clientHeight].map((side) => Math.floor(side / this.viewport.leastScale));
    const [room, drawn, isPhone] = [this.data.room, this.viewport.size, innerWidth < PHONE_PIXELS];
    const isCutOff = (drawn.width > width && room.width > width) || (drawn.height > height && room.height > height);
    const hasGrown = width > room.width + SPARE_ROOM || height > room.height + SPARE_ROOM;
    const couldShowMore = hasGrown && this.find('.card.folded, [data-lines="true"]');
    const differs = isPhone !== room.is_phone || (!this.isOutline && (isCutOff || couldShowMore));
    if (width && differs && !this.outbox.length) this.report({ kind: "room", width, height, is_phone: isPhone });
  }

  update(data) {
    const isRedrawn = data.svg !== this.data?.svg;
    this.data = data;
    if (isRedrawn) this.draw();
    const key = (kind, words) => (this.find(`.card .${kind}`) ? [html("span", {}, html("i", { class: kind }), words)] : []);
    const verdicts = ["holds", "fails", "untested"].flatMap((name) => key(`is-${name}`, this.words[name]));
    this.find("[name=split_tests]").parentElement.hidden = !data.hasRows;
    this.find(".legend").replaceChildren(...legendOf(data.legend), ...verdicts, ...key("spark", this.words.changed), ...key("halo", this.words.marked));
    this.find(".key .hint").textContent = this.words.note ?? "";
    this.find(".title").textContent = this.words.title ?? "";
    for (const button of this.root.querySelectorAll(".stepping")) button.hidden = !data.hasSteps;
    this.find("[data-do=whole]").hidden = !data.focused;
    this.find("[data-do=focus]").hidden = !this.selected || this.selected === this.find(".card").dataset.id;
    this.find("[name=by_rate]").parentElement.hidden = !data.hasClasses;
    this.find("[name=distributions]").parentElement.hidden = !data.hasRows;
    for (const [name, value] of this.outbox.length ? [] : Object.entries(data.view)) {
      this.find(`[name=${name}]`)[name === "layout" ? "value" : "checked"] = value;
    }
    this.resized();
  }

  draw() {
    const svg = new DOMParser().parseFromString(this.data.svg, "image/svg+xml").documentElement;
    const before = this.isOutline ? new Map() : placesOnScreen(this.viewport.svg);
    const selected = svg.querySelector(".card.selected")?.dataset.id;
    const isNew = selected && selected !== this.selected;
    const candidates = [isNew && selected, this.cursor, svg.querySelector(".card").dataset.id];
    const anchor = candidates.find((id) => id && svg.querySelector(`[data-id="${id}"]`));
    this.viewport.show(document.adoptNode(svg), String(this.data.scene), anchor);
    this.find(".outline").replaceChildren(...outlineOf(svg, this.words));
    this.selected = selected;
    this.point(anchor);
    if (isNew) this.viewport.bringIntoSight(selected);
    glide(svg, before);
  }

  point(id) {
    for (const element of this.root.querySelectorAll(".cursor")) element.classList.remove("cursor");
    for (const element of this.root.querySelectorAll(`[data-id="${id}"]`)) element.classList.add("cursor");
    this.stage.setAttribute("aria-activedescendant", `item-${id}`);
    this.cursor = id;
  }

  choose(id, folding) {
    const card = this.viewport.cardOf(id);
    if (!card) return;
    this.point(id);
    if (this.data.selectable && !folding && !card.matches(".more")) this.report({ kind: "select", id });
    else if (card.querySelector(".handle")) this.report({ kind: card.matches(".folded") ? "unfold" : "fold", id });
  }

  press(press) {
    if (press.button) return;
    const id = press.target.closest("[data-id]")?.dataset.id;
    const isHandle = press.target.closest(".handle") && this.viewport.cardOf(id).querySelector(".handle");
    let last = press;
    followDrag(press, {
      move: (event) => {
        if (!this.isOutline) this.viewport.pan(event.clientX - last.clientX, event.clientY - last.clientY);
        last = event;
      },
      click: () => this.choose(id, isHandle),
    });
  }

  wheel(event) {
    if (this.isOutline || !(event.ctrlKey || event.metaKey || this.root.matches(":fullscreen"))) return;
    event.preventDefault();
    const { left, top } = this.stage.getBoundingClientRect();
    this.viewport.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 200), event.clientX - left, event.clientY - top);
  }

  neighbour(key) {
    const items = [...this.root.querySelectorAll(".item")];
    const item = this.find(".item.cursor");
    const [parent, child] = [items.find(({ dataset }) => dataset.id === item.dataset.parent), items.find(({ dataset }) => dataset.parent === item.dataset.id)];
    const line = this.isOutline ? items : items.filter(({ dataset }) => dataset.parent === item.dataset.parent);
    const [previous, next] = [line[line.indexOf(item) - 1], line[line.indexOf(item) + 1]];
    const isDown = !this.isOutline && this.viewport.svg.dataset.direction === "down";
    const [ArrowUp, ArrowDown, ArrowLeft, ArrowRight] = isDown ? [parent, child, previous, next] : [previous, next, parent, child];
    return { ArrowUp, ArrowDown, ArrowLeft, ArrowRight }[key] ?? item;
  }

  // A presenter's clicker sends the page keys, or the arrows.
  clicker(event) {
    const command = { PageDown: "next", ArrowRight: "next", PageUp: "previous", ArrowLeft: "previous" }[event.key];
    if (!command || event.shiftKey || !this.data.hasSteps || !this.root.matches(":fullscreen")) return;
    event.preventDefault();
    event.stopPropagation();
    this.command(command);
  }

  key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    const command = { "+": "in", "=": "in", "-": "out", 0: "fit", Escape: "whole" }[event.key];
    if (arrow && event.shiftKey) this.viewport.pan(arrow[0] * PAN_STEP, arrow[1] * PAN_STEP);
    else if (arrow) {
      const item = this.neighbour(event.key);
      this.point(item.dataset.id);
      if (this.isOutline) item.scrollIntoView({ block: "nearest" });
      else this.viewport.bringIntoSight(this.cursor);
    } else if (command) this.command(command);
    else if (event.key === "Enter" || event.key === " ") this.choose(this.cursor, event.key === " ");
    else if (event.key.toLowerCase() === "f") this.report({ kind: "focus", id: this.cursor });
    else return;
    event.preventDefault();
  }

  command(name) {
    if (!name) return;
    const styles = () => [...this.root.getRootNode().querySelectorAll("style")].map((style) => style.textContent).join("");
    this.find("details").open &&= name === "in" || name === "out";
    ({
      in: () => this.viewport.zoom(ZOOM_STEP),
      out: () => this.viewport.zoom(1 / ZOOM_STEP),
      fit: () => this.viewport.fit("whole"),
      present: () => {
        this.viewport.fit("readable");
        document.fullscreenElement ? document.exitFullscreen() : this.root.requestFullscreen?.();
      },
      png: () => savePicture(this.data.svg, styles()),
      focus: () => this.report({ kind: "focus", id: this.selected }),
      next: () => this.report({ kind: "step", by: 1 }),
      previous: () => this.report({ kind: "step", by: -1 }),
      whole: () => this.report({ kind: "whole" }),
    })[name]();
  }
}

CLASSES.tree = TreeViewer;
