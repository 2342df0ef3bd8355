// Under the editor of one node's split: each branch's rate and the split's gain, beside the algorithm's.
// They must follow a drag, so they are worked out here, from the sums that branch_sums.py describes.

const BRANCHES_LISTED = 12;

const sumOf = (numbers) => numbers.reduce((total, number) => total + number, 0);
const addedSums = (lists, length) => Array.from({ length }, (_, place) => sumOf(lists.map((sums) => sums[place])));
const nLogN = (number) => (number > 0 ? number * Math.log2(number) : 0);
const weightOf = ([, ...sums], { impurity }) => (impurity === "squares" ? sums[0] : sumOf(sums));

// Give the impurity of some rows, times their weight.
function weightedImpurity(allSums, outcome) {
  const weight = weightOf(allSums, outcome);
  const sums = allSums.slice(1);
  if (!weight) return 0;
  if (outcome.impurity === "squares") return sums[2] - sums[1] ** 2 / weight;
  if (outcome.impurity === "entropy") return nLogN(weight) - sumOf(sums.map(nLogN));
  return weight - sumOf(sums.map((part) => part ** 2)) / weight;
}

const inFourDigits = (number) => formatNumber(Math.abs(number) >= 1000 ? Math.round(number) : +number.toPrecision(4));
const scoreText = (score) => (score < 1e-13 ? "0" : score < 1e-4 || score >= 1000 ? inFourDigits(score) : score.toFixed(4));

// Write a split's gain, and its gain ratio if the algorithm goes by that. Rows that are shared out gain nothing.
function gainText({ branches, sharedOut }, outcome, words) {
  const lists = branches.map(({ sums }) => sums);
  const weights = [...lists, sharedOut].map((sums) => weightOf(sums, outcome));
  const total = sumOf(weights);
  const before = weightedImpurity(addedSums(lists, sharedOut.length), outcome);
  const gain = (before - sumOf(lists.map((sums) => weightedImpurity(sums, outcome)))) / total;
  const splitInformation = (nLogN(total) - sumOf(weights.map(nLogN))) / total;
  const hasRatio = outcome.hasRatio && splitInformation > 0;
  const ratio = hasRatio ? [`${words.ratio} = ${scoreText(gain / splitInformation)}`] : [];
  return [`${words.gain} = ${scoreText(gain)}`, ...ratio].join(", ");
}

// Write a branch's mean, its share of the class of interest, or its commonest class with that one's share.
function rateText([, ...sums], { impurity, mean, classes, classWeights, positive }) {
  if (impurity === "squares") return sums[0] ? inFourDigits(mean + sums[1] / sums[0]) : "";
  const weights = sums.map((weight, position) => weight / (classWeights?.[position] ?? 1));
  if (!sumOf(weights)) return "";
  const shown = positive ?? weights.indexOf(Math.max(...weights));
  const share = `${((100 * weights[shown]) / sumOf(weights)).toFixed(1)}%`;
  return positive === null ? `${classes[shown]} ${share}` : share;
}

function outcomeTable(title, split, outcome, words) {
  const line = (tag, cells) => html("tr", {}, ...cells.map((text) => html(tag, {}, text)));
  const lines = split.branches
    .slice(0, BRANCHES_LISTED)
    .map(({ label, sums }) => line("td", [label, formatNumber(Math.round(sums[0])), rateText(sums, outcome)]));
  if (split.branches.length > BRANCHES_LISTED) lines.push(line("td", ["…", "", ""]));
  const caption = html("caption", {}, html("b", {}, title), html("span", {}, gainText(split, outcome, words)));
  return html("table", {}, caption, line("th", [words.branch, words.rows, words.figure]), ...lines);
}

// Add the rows without a value to the `branches` of known values: to one of them, as one more, or shared out.
function withMissing(branches, { sums, isApart, companion }, words) {
  const nothing = sums.map(() => 0);
  if (isApart) return { branches: [...branches, { label: words.lacking, sums }], sharedOut: nothing };
  if (companion === null) return { branches, sharedOut: sums };
  const joined = (branch) => ({
    ...branch,
    label: branch.label + words.or + words.lacking,
    sums: addedSums([branch.sums, sums], sums.length),
  });
  return { branches: branches.map((branch) => (branch.holds(companion) ? joined(branch) : branch)), sharedOut: nothing };
}

// Draw the tables, if the component edits a node's split. `makeBranches` gives the branches on screen, each with
// a `label`, its `parts`, which are lists of sums, and a function that tells whether it `holds` a value.
// Give the split that was drawn.
function drawOutcome(component, makeBranches) {
  const { data, words } = component;
  const place = component.find(".outcome");
  place.hidden = !data.outcome;
  if (!data.outcome) return null;
  const { missing, own } = data.outcome;
  const branches = makeBranches().map((branch) => ({ ...branch, sums: addedSums(branch.parts, missing.sums.length) }));
  const split = withMissing(branches, missing, words);
  const tables = [outcomeTable(words.yours, split, data.outcome, words)];
  if (own) tables.push(outcomeTable(words.own, own, data.outcome, words));
  const sharesOut = split.sharedOut[0] || own?.sharedOut[0];
  place.replaceChildren(...tables, ...(sharesOut ? [html("p", { class: "hint" }, words.sharedOut)] : []));
  return split;
}
