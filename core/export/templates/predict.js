// Walk the tree with the answers so far. A missing value is null, and one not yet given is undefined.

const DAY = 86400;
const NEW = ""; // the label of a category that training never saw

// Compute a derived column from one or two values. Dates are seconds since 1970.
function derive([first, second], { operation, isOfDates }) {
  if (first === null || second === null || (operation === "ratio" && !second)) return null;
  const date = new Date(first * 1000);
  return {
    year: () => date.getUTCFullYear(),
    month: () => date.getUTCMonth() + 1,
    weekday: () => date.getUTCDay() || 7,
    hour: () => date.getUTCHours(),
    ratio: () => first / second,
    difference: () => (first - second) / (isOfDates ? DAY : 1),
    sum: () => first + second,
    product: () => first * second,
  }[operation]();
}

// Give the label that the tree knows a category by, which is its group's if it has one.
function lookUp(value, { labels, otherwise }) {
  const known = new Map(labels);
  if (value === null) return null;
  return known.has(value) ? known.get(value) : otherwise;
}

// Each step of a column's reading takes a value and gives the next.
const STEPS = {
  derive,
  lookUp,
  missingNumbers: (value, { numbers }) => (numbers.includes(value) ? null : value),
  missingRange: (value, { low, high }) => (value !== null && low <= value && value <= high ? null : value),
  restoreCuts: (value, { cuts }) => new Map(cuts).get(value) ?? value,
  fill: (value, step) => value ?? step.value,
};

// Give a column's value as the tree tests it. `answerFor` is called for each input column that the path needs.
function testedValue(column, answerFor) {
  const given = column.sources ? column.sources.map((source) => testedValue(source, answerFor)) : answerFor(column);
  if ([given].flat().includes(undefined)) return undefined;
  return column.steps.reduce((value, step) => STEPS[step.do](value, step), given);
}

// Give the nodes that the case visits, and its `ends`: each node where it ends, with the part of it that does.
// A missing value can share the case out among several. `ends` is empty while an answer is still needed.
function walkTree(answerFor) {
  const [visited, ends, pending] = [[], [], [[0, 1]]];
  let isComplete = true;
  let isUnusual = false; // It met a missing or a new value.
  while (pending.length) {
    const [nodeNumber, part] = pending.shift();
    const node = MODEL.nodes[nodeNumber];
    visited.push(node);
    const value = node.branches.length ? testedValue(MODEL.columns[node.column], answerFor) : null;
    isComplete &&= value !== undefined;
    if (value === undefined) continue;
    isUnusual ||= node.branches.length > 0 && (value === null || value === NEW);
    const takes = ({ values, ranges }) =>
      values.includes(value) || ranges.some(([low, high]) => (low === null || value > low) && (high === null || value <= high));
    const taken = node.branches.find(takes) ?? node.branches.find((branch) => branch.is_otherwise);
    const onward = value === null ? node.branches.filter((branch) => branch.share) : taken ? [taken] : [];
    pending.push(...onward.map((branch) => [branch.child, part * (value === null ? branch.share : 1)]));
    if (!onward.length) ends.push({ node, part });
  }
  return { visited, isUnusual, ends: isComplete ? ends : [] };
}

// Add up the votes of the ends. Give a number, or a label with each class's share. A tie goes to the first class.
function predictionFrom(ends) {
  const total = (amountOf) => ends.reduce((sum, { node, part }) => sum + part * amountOf(node), 0);
  if (!MODEL.classes.length) return { number: total((node) => node.vote[0] ?? 0), shares: [] };
  const merits = MODEL.classes.map((_, k) => total((node) => node.vote[k] ?? 0));
  // The threshold is [class, least share]. Merits lie between 0 and 1, so 2 wins and -1 loses.
  if (MODEL.threshold) merits[MODEL.threshold[0]] = merits[MODEL.threshold[0]] >= MODEL.threshold[1] ? 2 : -1;
  const winner = merits.findIndex((merit) => merit >= Math.max(...merits) - MODEL.tolerance);
  return { label: MODEL.classes[winner], shares: MODEL.classes.map((_, k) => total((node) => node.shares[k])) };
}
