// After a change, each card glides from where it was, so that the eye can follow.

const GLIDE = { duration: 380, easing: "ease-in-out" };
const MOST_GLIDING = 150;

// Each card's place on screen, by its path and by its columns alone.
function placesOnScreen(svg) {
  const cards = [...(svg?.querySelectorAll(".card") ?? [])];
  if (cards.length > MOST_GLIDING) return new Map();
  return new Map(cards.flatMap((card) => [card.dataset.place, card.dataset.id].map((key) => [key, card.getScreenCTM()])));
}

function glide(svg, before) {
  const cards = [...svg.querySelectorAll(".card")];
  if (!before.size || cards.length > MOST_GLIDING || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const fromScreen = svg.getScreenCTM()?.inverse();
  const starts = new Map();
  for (const card of fromScreen ? cards : []) {
    const { id, place, parent } = card.dataset;
    const known = before.get(id) ?? before.get(place);
    const origin = known ?? starts.get(parent); // A new card comes out of its parent.
    starts.set(id, origin);
    const end = DOMMatrix.fromMatrix(card.transform.baseVal[0].matrix);
    const start = origin ? DOMMatrix.fromMatrix(fromScreen.multiply(origin)) : end;
    if (known && Math.hypot(start.e - end.e, start.f - end.f, 50 * (start.a - 1)) < 1) continue;
    card.animate([{ transform: String(start), opacity: known ? 1 : 0 }, { transform: String(end) }], GLIDE);
    svg.querySelector(`.branch[data-to="${id}"]`)?.animate([{ opacity: 0 }, { opacity: 0, offset: 0.5 }, {}], GLIDE);
  }
}
