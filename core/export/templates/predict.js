// Walk the tree with the answers so far. A missing value is null, and one not yet given is undefined.

const DAY = 86400;
const UNSEEN = Symbol("unseen");

function derivedValue(column, [first, second]) {
  if (first === null || second === null || (column.operation === "ratio" && !second)) return null;
  const date = new Date(first * 1000);
  const isDates = ["date", "datetime", "time"].includes(column.of[0].kind);
  const value = {
    year: () => date.getUTCFullYear(),
    month: () => date.getUTCMonth() + 1,
    weekday: () => date.getUTCDay() || 7,
    hour: () => date.getUTCHours(),
    ratio: () => first / second,
    difference: () => (first - second) / (isDates ? DAY : 1),
    sum: () => first + second,
    product: () => first * second,
  }[column.operation]();
  return column.numbers ? (column.numbers.find(([number]) => number === value)?.[1] ?? UNSEEN) : value;
}

// `answerFor` is called for each input column that the path needs.
function testedValue(column, answerFor) {
  const given = (column.of ?? [column]).map((input) => {
    const answer = answerFor(input);
    return input.markers.includes(answer) ? null : answer;
  });
  if (given.includes(undefined)) return undefined;
  const value = column.of ? derivedValue(column, given) : given[0];
  return value === UNSEEN ? (column.rest ?? UNSEEN) : (value ?? column.fill);
}

function walkTree(answerFor) {
  const [visited, ends, pending] = [[], [], [[0, 1]]];
  let isComplete = true;
  while (pending.length) {
    const [number, part] = pending.shift();
    const node = MODEL.nodes[number];
    visited.push(node);
    const value = node.branches.length ? testedValue(MODEL.columns[node.column], answerFor) : null;
    isComplete &&= value !== undefined;
    if (value === undefined) continue;
    const takes = ({ values, ranges }) =>
      values.includes(value) || ranges.some(([low, high]) => (low === null || value > low) && (high === null || value <= high));
    const taken = node.branches.find(takes) ?? node.branches.find((branch) => branch.is_otherwise);
    const onward = value === null ? node.branches.filter((branch) => branch.share) : taken ? [taken] : [];
    pending.push(...onward.map((branch) => [branch.child, part * (value === null ? branch.share : 1)]));
    if (!onward.length) ends.push({ node, part });
  }
  return { visited, ends: isComplete ? ends : [] };
}

function predictionFrom(ends) {
  const total = (amountOf) => ends.reduce((sum, { node, part }) => sum + part * amountOf(node), 0);
  if (!MODEL.classes.length) return { number: total((node) => node.vote[0] ?? 0), shares: [] };
  const merits = MODEL.classes.map((_, k) => total((node) => node.vote[k] ?? 0));
  if (MODEL.threshold) merits[MODEL.threshold[0]] = merits[MODEL.threshold[0]] >= MODEL.threshold[1] ? 2 : -1;
  const winner = merits.findIndex((merit) => merit >= Math.max(...merits) - MODEL.tolerance);
  return { label: MODEL.classes[winner], shares: MODEL.classes.map((_, k) => total((node) => node.shares[k])) };
}
