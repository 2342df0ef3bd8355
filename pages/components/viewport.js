// Pan and zoom. A drawing opens at its full size or larger; only the reader can make it smaller.

const LARGEST_FIT = 1.6;
const HEADROOM = 40;

class Viewport {
  constructor(stage) {
    Object.assign(this, { stage, leastScale: 1, camera: { x: 0, y: 0, scale: 1, mode: "readable" } });
  }

  // `svg` replaces the drawing. While the reader steers, the card `anchor` stays where it is on screen.
  show(svg, scene, anchor) {
    const before = this.placeOf(anchor);
    if (scene !== this.scene) this.camera.mode = "readable";
    Object.assign(this, { svg, scene, size: { width: svg.width.baseVal.value, height: svg.height.baseVal.value } });
    this.stage.querySelector(".drawing").replaceChildren(svg);
    const after = this.placeOf(anchor);
    if (before && after && this.camera.mode === "free") {
      this.camera.x += after.x - before.x;
      this.camera.y += after.y - before.y;
    }
    this.anchor = anchor;
    this.apply();
  }

  cardOf(id) {
    return id ? this.svg?.querySelector(`.card[data-id="${id}"]`) : null;
  }

  placeOf(id) {
    const card = this.cardOf(id);
    if (!card) return null;
    const { e, f } = card.transform.baseVal[0].matrix;
    const { width, height } = card.querySelector(".face");
    return { x: e + width.baseVal.value / 2, y: f + height.baseVal.value / 2 };
  }

  apply() {
    const { clientWidth: width, clientHeight: height } = this.stage;
    if (!this.svg || !width || !height) return;
    const { camera, size, leastScale } = this;
    if (camera.mode !== "free") {
      const whole = Math.min(width / size.width, height / size.height, LARGEST_FIT * leastScale * Math.max(1, height / 600));
      camera.scale = camera.mode === "whole" ? whole : Math.max(whole, leastScale);
      const lit = [...this.svg.querySelectorAll(".card.lit")].pop()?.dataset.id;
      const centre = this.placeOf(lit ?? this.anchor);
      const start = (room, length, at) => (length <= room ? (length - room) / 2 : clamp(at - room / 2, 0, length - room));
      camera.x = start(width / camera.scale, size.width, centre.x);
      camera.y = start(height / camera.scale, size.height, centre.y);
      if (this.svg.dataset.direction === "down") camera.y = Math.max(camera.y, -HEADROOM / camera.scale);
    }
    this.svg.setAttribute("viewBox", [camera.x, camera.y, width / camera.scale, height / camera.scale].join(" "));
  }

  fit(mode) {
    this.camera.mode = mode;
    this.apply();
  }

  pan(dx, dy) {
    const { camera } = this;
    Object.assign(camera, { x: camera.x - dx / camera.scale, y: camera.y - dy / camera.scale, mode: "free" });
    this.apply();
  }

  zoom(factor, x = this.stage.clientWidth / 2, y = this.stage.clientHeight / 2) {
    this.pan(-x, -y);
    this.camera.scale = clamp(this.camera.scale * factor, 0.005, 6);
    this.pan(x, y);
  }

  bringIntoSight(id) {
    const card = this.cardOf(id)?.querySelector(".face").getBoundingClientRect();
    if (!card?.width) return;
    const stage = this.stage.getBoundingClientRect();
    const shift = (low, high) => Math.max(0, stage[low] - card[low]) + Math.min(0, stage[high] - card[high]);
    const [dx, dy] = [shift("left", "right"), shift("top", "bottom")];
    if (dx || dy) this.pan(dx + 20 * Math.sign(dx), dy + 20 * Math.sign(dy));
  }
}
