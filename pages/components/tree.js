// The tree's gestures. The server lays it out; this selects, folds and moves about.

const ZOOM_STEP = 1.3;
const PAN_STEP = 70;

class TreeViewer {
  constructor(root) {
    this.root = root;
    this.stage = root.querySelector(".stage");
    this.viewport = new Viewport(this.stage);
    new ResizeObserver(() => this.viewport.apply()).observe(this.stage);
    this.stage.onpointerdown = (event) => this.press(event);
    this.stage.onkeydown = (event) => this.key(event);
    this.stage.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    root.querySelector(".bar").onclick = (event) => this.command(event.target.dataset.do);
  }

  update(data, report) {
    const before = this.data;
    Object.assign(this, { data, report });
    if (JSON.stringify(before) === JSON.stringify(data)) return;
    this.stage.style.height = `${data.height}px`;
    const svg = new DOMParser().parseFromString(data.svg, "image/svg+xml").documentElement;
    const selected = svg.querySelector(".card.selected")?.dataset.id;
    const isNew = selected !== this.selected;
    const rootId = svg.querySelector(".card").dataset.id;
    const anchor = [this.cursor, rootId].find((id) => svg.querySelector(`[data-id="${id}"]`));
    this.viewport.show(document.adoptNode(svg), data.view, String(data.scene), anchor);
    this.selected = selected;
    this.point(isNew ? selected : anchor);
    if (isNew && before) this.viewport.bringIntoSight(selected);
    const changed = svg.querySelector(".changed") ? [html("span", {}, html("i", { class: "spark" }), "just changed")] : [];
    this.root.querySelector(".legend").replaceChildren(...legendOf(data.legend), ...changed);
    this.root.querySelector("[data-do=whole]").hidden = !data.focused;
    this.root.querySelector("[data-do=focus]").hidden = !selected || selected === rootId;
  }

  point(id) {
    this.viewport.cardOf(this.cursor)?.classList.remove("cursor");
    this.cursor = id;
    this.viewport.cardOf(id)?.classList.add("cursor");
  }

  choose(card, folding) {
    const kind = this.data.selectable && !folding ? "select" : "fold";
    this.point(card.dataset.id);
    if (kind === "select" || card.matches(".more") || card.querySelector(".handle")) this.report({ kind, id: card.dataset.id });
  }

  press(press) {
    if (press.button) return;
    const [card, handle] = [press.target.closest(".card"), press.target.closest(".handle")];
    let last = press;
    followDrag(press, {
      move: (event) => {
        this.viewport.pan(event.clientX - last.clientX, event.clientY - last.clientY);
        last = event;
      },
      click: () => card && this.choose(card, handle),
    });
  }

  wheel(event) {
    if (!event.ctrlKey && !event.metaKey && !this.root.matches(":fullscreen")) return; // The page scrolls.
    event.preventDefault();
    const { left, top } = this.stage.getBoundingClientRect();
    this.viewport.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 200), event.clientX - left, event.clientY - top);
  }

  neighbour(card, key) {
    const turned = { ArrowLeft: "ArrowUp", ArrowRight: "ArrowDown", ArrowUp: "ArrowLeft", ArrowDown: "ArrowRight" };
    const childrenOf = (id) => [...this.viewport.svg.querySelectorAll(`.card[data-parent="${id}"]`)];
    const siblings = childrenOf(card.dataset.parent);
    return {
      ArrowUp: this.viewport.cardOf(card.dataset.parent),
      ArrowDown: childrenOf(card.dataset.id)[0],
      ArrowLeft: siblings[siblings.indexOf(card) - 1],
      ArrowRight: siblings[siblings.indexOf(card) + 1],
    }[this.viewport.svg.dataset.direction === "down" ? key : turned[key]];
  }

  key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const card = this.viewport.cardOf(this.cursor) ?? this.viewport.svg.querySelector(".card");
    const arrow = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    const command = { "+": "in", "=": "in", "-": "out", 0: "fit", Escape: "whole" }[event.key];
    if (arrow && event.shiftKey) this.viewport.pan(arrow[0] * PAN_STEP, arrow[1] * PAN_STEP);
    else if (arrow) {
      this.point((this.neighbour(card, event.key) ?? card).dataset.id);
      this.viewport.bringIntoSight(this.cursor);
    } else if (command) this.command(command);
    else if (event.key === "Enter" || event.key === " ") this.choose(card, event.key === " ");
    else if (event.key.toLowerCase() === "f") this.report({ kind: "focus", id: card.dataset.id });
    else return;
    event.preventDefault();
  }

  command(name) {
    const styles = () => [...this.root.getRootNode().querySelectorAll("style")].map((own) => own.textContent).join("");
    ({
      in: () => this.viewport.zoom(ZOOM_STEP),
      out: () => this.viewport.zoom(1 / ZOOM_STEP),
      fit: () => this.viewport.fit(),
      full: () => (document.fullscreenElement ? document.exitFullscreen() : this.root.requestFullscreen()),
      png: () => savePicture(this.data.svg, styles()),
      focus: () => this.report({ kind: "focus", id: this.selected }),
      whole: () => this.report({ kind: "whole" }),
    })[name]?.();
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".viewer");
  root.viewer ??= new TreeViewer(root);
  root.viewer.update(data, (gesture) => setTriggerValue("gesture", gesture));
}
