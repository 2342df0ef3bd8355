// The tree's gestures. The server lays it out for the room that this reports; this selects, folds and moves about.
// The cursor is the card that the keyboard is on. It is known only here, whereas the server keeps the selection.

const ZOOM_STEP = 1.3;
const PAN_STEP = 70; // in pixels
const MOST_WHEEL_DELTA = 40; // A mouse wheel sends far larger steps than a pinch does.
const WHEEL_DELTA_PER_ZOOM = 200; // This much zooms by a factor of e.
const PHONE_PIXELS = 640; // A narrower window counts as a phone.
const PRESENTING_SCALE = 1.5; // In full screen the tree is at least this much larger,
const PRESENTING_WIDTH = 1600; // and proportionally more on a screen that is wider than this.
const ALONE_SCALE = 1.2; // for a tree that is presented with nothing beside it, on top of the page's zoom
const SPARE_ROOM = 40; // Fewer pixels than this are not worth laying the tree out again.
const RESIZE_PAUSE_MS = 120;

const PAN_DIRECTIONS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const KEY_COMMANDS = { "+": "in", "=": "in", "-": "out", 0: "fit", Escape: "whole" };

class TreeViewer extends Component {
  constructor(root) {
    super(root);
    this.stage = this.find(".stage");
    this.viewport = new Viewport(this.stage);
    new ResizeObserver(() => this.adaptToSize()).observe(this.stage);
    this.stage.onpointerdown = (event) => this.onPress(event);
    this.stage.onkeydown = (event) => this.onKey(event);
    this.stage.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    this.find(".bar").onclick = (event) => this.runCommand(event.target.dataset.do);
    this.setUpViewMenu();
  }

  // Report the choices made in the View menu, and shut it when the reader turns elsewhere.
  setUpViewMenu() {
    this.find(".menu").onchange = ({ target }) => {
      const value = target.matches("select") ? target.value : target.checked;
      this.report({ kind: "view", name: target.name, value });
    };
    const menu = this.find("details");
    menu.addEventListener("focusout", (event) => {
      if (event.relatedTarget && !menu.contains(event.relatedTarget)) menu.open = false;
    });
    const shutIfOutside = (event) => {
      if (!event.composedPath().includes(menu)) menu.open = false;
    };
    menu.ontoggle = () => {
      this.outsidePresses?.abort();
      this.outsidePresses = new AbortController();
      if (menu.open) window.addEventListener("pointerdown", shutIfOutside, { signal: this.outsidePresses.signal });
    };
    menu.onkeydown = (event) => {
      if (event.key !== "Escape") return;
      menu.open = false;
      this.find("summary").focus();
    };
  }

  // Whether the indented list takes the drawing's place.
  get isOutline() {
    const { layout } = this.data.view;
    return layout === "outline" || (layout === "auto" && innerWidth < PHONE_PIXELS);
  }

  get isFullScreen() {
    return this.root.matches(":fullscreen");
  }

  // Fit the drawing to the stage at once, and report the room when its size has settled.
  adaptToSize() {
    if (!this.data) return;
    this.root.classList.toggle("as-outline", this.isOutline);
    this.find("[data-do=present]").textContent = this.isFullScreen ? this.words.leave : this.words.present;
    const fullScreenScale = PRESENTING_SCALE * Math.max(1, innerWidth / PRESENTING_WIDTH);
    const scaleInPage = this.data.page.isAlone ? ALONE_SCALE : 1;
    this.viewport.leastScale = this.isFullScreen ? fullScreenScale : scaleInPage;
    this.viewport.updateViewBox();
    clearTimeout(this.resizeTimer);
    this.resizeTimer = setTimeout(() => this.reportRoom(), RESIZE_PAUSE_MS);
  }

  // Tell the server the stage's size, if it would lay the tree out better for that than for the size that it assumed.
  reportRoom() {
    const width = Math.floor(this.stage.clientWidth / this.viewport.leastScale);
    const height = Math.floor(this.stage.clientHeight / this.viewport.leastScale);
    const assumed = this.data.room;
    const drawn = this.viewport.size;
    const isPhone = innerWidth < PHONE_PIXELS;
    const isTooWide = drawn.width > width && assumed.width > width;
    const isTooTall = drawn.height > height && assumed.height > height;
    const hasGrown = width > assumed.width + SPARE_ROOM || height > assumed.height + SPARE_ROOM;
    const couldShowMore = hasGrown && this.find('.card.folded, [data-direction="sideways"]');
    const fitsBadly = !this.isOutline && (isTooWide || isTooTall || couldShowMore);
    const needsLayout = isPhone !== assumed.is_phone || fitsBadly;
    if (width && needsLayout && !this.outbox.length) this.report({ kind: "room", width, height, is_phone: isPhone });
  }

  update(data) {
    const isRedrawn = data.svg !== this.data?.svg;
    this.data = data;
    if (isRedrawn) this.draw();
    this.drawLegend();
    this.find(".key .hint").textContent = this.words.note ?? "";
    this.updateControls();
    this.adaptToSize();
  }

  // Explain the colours, and those marks that some card has.
  drawLegend() {
    const marks = [
      ...VERDICTS.map((name) => [`is-${name}`, this.words[name]]),
      ["spark", this.words.changed],
      ["halo", this.words.marked],
    ];
    const entries = marks
      .filter(([mark]) => this.find(`.card .${mark}`))
      .map(([mark, meaning]) => html("span", {}, html("i", { class: mark }), meaning));
    this.find(".legend").replaceChildren(...legendOf(this.data.legend), ...entries);
  }

  // Hide the buttons and options that do not apply, and set the View menu to the server's values.
  updateControls() {
    const { data } = this;
    const rootId = this.find(".card").dataset.id;
    this.find("[data-do=present]").hidden = data.page.isPresenting;
    this.find("details").hidden = data.page.hidesControls;
    this.find("[data-do=whole]").hidden = !data.focused;
    this.find("[data-do=focus]").hidden = !this.selected || this.selected === rootId;
    this.find("[name=by_rate]").parentElement.hidden = !data.hasClasses;
    this.find("[name=distributions]").parentElement.hidden = !data.hasRows;
    this.find("[name=split_tests]").parentElement.hidden = !data.hasRows;
    this.find("[name=own_tests]").parentElement.hidden = !data.hasOwnTests;
    if (this.outbox.length) return; // The menu may be ahead of the server.
    for (const [name, value] of Object.entries(data.view)) {
      const input = this.find(`[name=${name}]`);
      if (name === "layout") input.value = value;
      else input.checked = value;
    }
  }

  draw() {
    const svg = new DOMParser().parseFromString(this.data.svg, "image/svg+xml").documentElement;
    const placesBefore = this.isOutline ? new Map() : placesOnScreen(this.viewport.svg);
    const selected = svg.querySelector(".card.selected")?.dataset.id;
    const newlySelected = selected !== this.selected ? selected : undefined;
    const rootId = svg.querySelector(".card").dataset.id;
    // The view and the cursor hold on to the first of these that is in the new drawing.
    const anchor = [newlySelected, this.cursor, rootId].find((id) => id && svg.querySelector(`[data-id="${id}"]`));
    this.viewport.show(document.adoptNode(svg), String(this.data.scene), anchor);
    this.find(".outline").replaceChildren(...outlineOf(svg, this.words));
    this.selected = selected;
    this.moveCursor(anchor);
    if (newlySelected) this.viewport.bringIntoSight(newlySelected);
    glide(svg, placesBefore);
  }

  moveCursor(id) {
    for (const element of this.root.querySelectorAll(".cursor")) element.classList.remove("cursor");
    for (const element of this.root.querySelectorAll(`[data-id="${id}"]`)) element.classList.add("cursor");
    this.stage.setAttribute("aria-activedescendant", `item-${id}`);
    this.cursor = id;
  }

  // Select a card. If it cannot be selected, or the reader `wantsFold`, fold or unfold it instead.
  activateCard(id, wantsFold) {
    const card = this.viewport.cardOf(id);
    if (!card) return;
    this.moveCursor(id);
    if (this.data.selectable && !wantsFold && !card.matches(".more")) this.report({ kind: "select", id });
    else if (card.querySelector(".handle")) this.report({ kind: card.matches(".folded") ? "unfold" : "fold", id });
  }

  // How far the pointer moved between two events, across and down, in the stage's own pixels.
  movement(from, to) {
    return [to.clientX - from.clientX, to.clientY - from.clientY].map((pixels) => pixels / zoomOf(this.stage));
  }

  // A drag pans the drawing, and a click activates the card under it.
  onPress(press) {
    if (press.button !== PRIMARY_BUTTON) return;
    if (press.target.matches(".thumb")) return this.dragThumb(press);
    const pressed = press.target.closest("[data-id]");
    // From left to right, a card starts with the name of its parent's question.
    const id = press.target.matches(".column") ? pressed.dataset.parent : pressed?.dataset.id;
    // In the outline, a leaf's dot has the class "handle" too, so the card must also have one.
    const isHandle = press.target.closest(".handle") && this.viewport.cardOf(id).querySelector(".handle");
    let last = press;
    followDrag(press, {
      move: (event) => {
        if (!this.isOutline) this.viewport.pan(...this.movement(last, event));
        last = event;
      },
      click: () => this.activateCard(id, isHandle),
    });
  }

  // Dragging a scroll bar's thumb moves the drawing along that axis.
  dragThumb(press) {
    const { axis } = press.target.dataset;
    let last = press;
    followDrag(press, {
      move: (event) => {
        const [across, down] = this.movement(last, event);
        const pixels = axis === "x" ? across : down;
        this.viewport.scroll(axis, pixels / this.viewport.shareInSight(axis));
        last = event;
      },
      click: () => {},
    });
  }

  // The wheel scrolls a drawing that overflows, and otherwise the page. With Ctrl or Cmd, it zooms.
  onWheel(event) {
    if (this.isOutline) return;
    if (!(event.ctrlKey || event.metaKey)) {
      const hasMoved = [this.viewport.scroll("x", event.deltaX), this.viewport.scroll("y", event.deltaY)];
      if (hasMoved.includes(true)) event.preventDefault();
      return;
    }
    event.preventDefault();
    const { left, top } = this.stage.getBoundingClientRect();
    const delta = clamp(event.deltaY, -MOST_WHEEL_DELTA, MOST_WHEEL_DELTA);
    this.viewport.zoom(Math.exp(-delta / WHEEL_DELTA_PER_ZOOM), event.clientX - left, event.clientY - top);
  }

  // Find the outline's item to which an arrow key leads from the cursor. If there is none, give the cursor's own.
  itemInDirection(key) {
    const items = [...this.root.querySelectorAll(".item")];
    const item = this.find(".item.cursor");
    const parent = items.find(({ dataset }) => dataset.id === item.dataset.parent);
    const firstChild = items.find(({ dataset }) => dataset.parent === item.dataset.id);
    // The outline is walked line by line, and the drawing among siblings.
    const sequence = this.isOutline ? items : items.filter(({ dataset }) => dataset.parent === item.dataset.parent);
    const previous = sequence[sequence.indexOf(item) - 1];
    const next = sequence[sequence.indexOf(item) + 1];
    const growsDown = !this.isOutline && this.viewport.svg.dataset.direction === "down";
    const targets = growsDown
      ? { ArrowUp: parent, ArrowDown: firstChild, ArrowLeft: previous, ArrowRight: next }
      : { ArrowUp: previous, ArrowDown: next, ArrowLeft: parent, ArrowRight: firstChild };
    return targets[key] ?? item;
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const direction = PAN_DIRECTIONS[event.key];
    const command = KEY_COMMANDS[event.key];
    if (direction && event.shiftKey) {
      const [dx, dy] = direction;
      this.viewport.pan(dx * PAN_STEP, dy * PAN_STEP);
    } else if (direction) {
      const item = this.itemInDirection(event.key);
      this.moveCursor(item.dataset.id);
      if (this.isOutline) item.scrollIntoView({ block: "nearest" });
      else this.viewport.bringIntoSight(this.cursor);
    } else if (command) {
      this.runCommand(command);
    } else if (event.key === "Enter" || event.key === " ") {
      const wantsFold = event.key === " ";
      this.activateCard(this.cursor, wantsFold);
    } else if (event.key.toLowerCase() === "f") {
      this.report({ kind: "focus", id: this.cursor });
    } else {
      return;
    }
    event.preventDefault();
  }

  // A page's main tree is presented with the page. Any other tree fills the screen by itself.
  togglePresenting() {
    this.viewport.fit("readable");
    if (this.data.page.isMainTree) {
      fillTheScreen();
      this.report({ kind: "present" });
    } else if (document.fullscreenElement) document.exitFullscreen();
    else this.root.requestFullscreen?.();
  }

  // Do what the button with this `data-do` in tree.html stands for. All but zooming shut the View menu.
  runCommand(name) {
    if (!name) return;
    const isZoom = name === "in" || name === "out";
    if (!isZoom) this.find("details").open = false;
    const commands = {
      in: () => this.viewport.zoom(ZOOM_STEP),
      out: () => this.viewport.zoom(1 / ZOOM_STEP),
      fit: () => this.viewport.fit("whole"),
      present: () => this.togglePresenting(),
      focus: () => this.report({ kind: "focus", id: this.selected }),
      whole: () => this.report({ kind: "whole" }),
    };
    commands[name]();
  }
}

CLASSES.tree = TreeViewer;
