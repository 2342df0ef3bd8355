// Place the tags that label a histogram's bin edges, so that none covers another. A lane is one row of tags.

const TAG_GAP = 3; // in pixels
const MOST_LANES = 3;

// Give each tag of one lane its `left`: centred on its `x` if it can be, and else pushed aside.
function spreadTags(tags, room) {
  let leftLimit = 1;
  for (const tag of tags) {
    tag.left = Math.max(leftLimit, tag.x - tag.width / 2);
    leftLimit = tag.left + tag.width + TAG_GAP;
  }
  // That may have pushed the last ones out of the room, so push back from the right.
  let rightLimit = room - 1;
  for (const tag of tags.toReversed()) {
    tag.left = Math.min(tag.left, rightLimit - tag.width);
    rightLimit = tag.left - TAG_GAP;
  }
}

// Deal the tags into as few lanes as fit a width of `room` pixels, and return the number of lanes.
// Each tag comes with the `x` of its edge and a `width`. It gets a `lane` and a `left`.
function placeTags(tags, room) {
  const ordered = tags.toSorted((a, b) => a.x - b.x);
  const widthOf = (lane) => lane.reduce((sum, tag) => sum + tag.width + TAG_GAP, 0);
  for (let count = 1; count <= MOST_LANES; count++) {
    const lanes = Array.from({ length: count }, (_, lane) => ordered.filter((_, i) => i % count === lane));
    if (lanes.some((lane) => widthOf(lane) > room)) continue;
    lanes.forEach((lane, number) => {
      for (const tag of lane) tag.lane = number;
      spreadTags(lane, room);
    });
    return count;
  }
  // There are too many, so each shows only under the pointer or the keyboard's focus.
  for (const tag of tags) {
    tag.lane = 0;
    tag.isCrowded = true;
    tag.left = clamp(tag.x - tag.width / 2, 1, room - tag.width - 1);
  }
  return 1;
}
