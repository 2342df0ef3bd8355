// Walk the tree with the answers so far. A missing value is null, and one not yet given is undefined.

const DAY = 86400;
const NEW = ""; // the label of a category that training never saw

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
  restoreCuts: (value, { cuts }) => new Map(cuts).get(value) ?? value,
  fill: (value, step) => value ?? step.value,
};

// `answerFor` is called for each input column that the path needs.
function testedValue(column, answerFor) {
  const given = column.sources ? column.sources.map((source) => testedValue(source, answerFor)) : answerFor(column);
  if ([given].flat().includes(undefined)) return undefined;
  return column.steps.reduce((value, step) => STEPS[step.do](value, step), given);
}

function walkTree(answerFor) {
  const [visited, ends, pending] = [[], [], [[0, 1]]];
  let isComplete = true;
  let isUnusual = false; // It met a missing or a new value.
  while (pending.length) {
    const [number, part] = pending.shift();
    const node = MODEL.nodes[number];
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

function predictionFrom(ends) {
  const total = (amountOf) => ends.reduce((sum, { node, part }) => sum + part * amountOf(node), 0);
  if (!MODEL.classes.length) return { number: total((node) => node.vote[0] ?? 0), shares: [] };
  const merits = MODEL.classes.map((_, k) => total((node) => node.vote[k] ?? 0));
  if (MODEL.threshold) merits[MODEL.threshold[0]] = merits[MODEL.threshold[0]] >= MODEL.threshold[1] ? 2 : -1;
  const winner = merits.findIndex((merit) => merit >= Math.max(...merits) - MODEL.tolerance);
  return { label: MODEL.classes[winner], shares: MODEL.classes.map((_, k) => total((node) => node.shares[k])) };
}
