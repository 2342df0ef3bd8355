// Place the tags of the edges so that none covers another.

const [TAG_GAP, MOST_LANES] = [3, 3];

// Each tag has the `x` that it belongs to and a `width`. It gets a `lane` and a `left`; returns the number of lanes.
function placeTags(tags, room) {
  const ordered = tags.toSorted((a, b) => a.x - b.x);
  for (let count = 1; count <= MOST_LANES; count++) {
    const lanes = Array.from({ length: count }, (_, lane) => ordered.filter((_, i) => i % count === lane));
    if (lanes.some((lane) => lane.reduce((sum, tag) => sum + tag.width + TAG_GAP, 0) > room)) continue;
    lanes.forEach((lane, number) => {
      let from = 1;
      for (const tag of lane) {
        Object.assign(tag, { lane: number, left: Math.max(from, tag.x - tag.width / 2) });
        from = tag.left + tag.width + TAG_GAP;
      }
      let to = room - 1;
      for (const tag of lane.toReversed()) {
        tag.left = Math.min(tag.left, to - tag.width);
        to = tag.left - TAG_GAP;
      }
    });
    return count;
  }
  // There are too many, so each shows only under the pointer or the keyboard's focus.
  for (const tag of tags) Object.assign(tag, { lane: 0, isCrowded: true, left: clamp(tag.x - tag.width / 2, 1, room - tag.width - 1) });
  return 1;
}
