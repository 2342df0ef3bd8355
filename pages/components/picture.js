// Save the drawing as PNG. The browser draws it, because it has the fonts.

const PICTURE_SCALE = 2;
// A large tree is drawn at a smaller scale, so that the canvas stays within these numbers of pixels.
const LONGEST_SIDE = 16000;
const MOST_PIXELS = 100e6;

// Download the SVG in `markup` as tree.png, on white, without the marks that only serve the screen.
async function savePicture(markup, styles) {
  const svg = new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  svg.prepend(shape("style", {}, styles), shape("rect", { width: "100%", height: "100%", fill: "#fff" }));
  for (const mark of svg.querySelectorAll(".spark, .halo, .card:not(.folded) .handle")) mark.remove();
  svg.querySelector(".selected")?.classList.remove("selected");
  const image = new Image();
  const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  image.src = URL.createObjectURL(file);
  await image.decode();
  const { width, height } = image;
  const scale = Math.min(PICTURE_SCALE, LONGEST_SIDE / Math.max(width, height), Math.sqrt(MOST_PIXELS / (width * height)));
  const canvas = html("canvas", { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  canvas.toBlob((blob) => html("a", { href: URL.createObjectURL(blob), download: "tree.png" }).click());
}
