// After a change, each card glides from where it was, so that the eye can follow.

const GLIDE = { duration: 380, easing: "ease-in-out" };
const MOST_GLIDING = 150; // A tree with more cards is redrawn without motion.
const PIXELS_PER_SCALE = 50; // weighs a change in a card's size against a change in its position

// Note each card's matrix on screen, before the drawing is replaced. It is kept under two keys:
// the card's `id`, which stands for its path, and its `place`, which also survives a moved bin edge.
function placesOnScreen(svg) {
  const cards = [...(svg?.querySelectorAll(".card") ?? [])];
  const places = new Map();
  if (cards.length > MOST_GLIDING) return places;
  for (const card of cards) {
    const matrix = card.getScreenCTM();
    places.set(card.dataset.place, matrix);
    places.set(card.dataset.id, matrix);
  }
  return places;
}

// Animate the cards of a new drawing from where `placesOnScreen` found them `before`.
function glide(svg, before) {
  const cards = [...svg.querySelectorAll(".card")];
  if (!before.size || cards.length > MOST_GLIDING || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const fromScreen = svg.getScreenCTM()?.inverse();
  if (!fromScreen) return;
  const origins = new Map();
  for (const card of cards) {
    const { id, place, parent } = card.dataset;
    const oldPlace = before.get(id) ?? before.get(place);
    const origin = oldPlace ?? origins.get(parent); // A new card comes out of its parent.
    origins.set(id, origin);
    const end = DOMMatrix.fromMatrix(card.transform.baseVal[0].matrix);
    const start = origin ? DOMMatrix.fromMatrix(fromScreen.multiply(origin)) : end;
    // In a matrix, `e` and `f` are the position and `a` is the scale.
    const distance = Math.hypot(start.e - end.e, start.f - end.f, PIXELS_PER_SCALE * (start.a - 1));
    if (oldPlace && distance < 1) continue;
    card.animate([{ transform: String(start), opacity: oldPlace ? 1 : 0 }, { transform: String(end) }], GLIDE);
    // The branch to the card fades in during the second half.
    svg.querySelector(`.branch[data-to="${id}"]`)?.animate([{ opacity: 0 }, { opacity: 0, offset: 0.5 }, {}], GLIDE);
  }
}
