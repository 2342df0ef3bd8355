"""Solve printed exercise sheets as a student would, knowing only what each sheet says.

The solver shares no code with Gainly, so it is an independent check of the answer keys. It knows a first
lecture: entropy, gain, gain ratio and the Gini index. Before it uses any other rule, it looks for that
rule's sentence on the sheet. If a sentence is reworded, check that the code still does what it says.
"""

import re
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from html import unescape
from itertools import combinations, pairwise
from math import log2

MISSING = "?"
ROUNDING = 1e-9  # Scores that are closer than this are equal.

GAIN = "gain"
GAIN_RATIO = "gain ratio"
GINI_FALL = "fall in the Gini index"
WEIGHTED_GINI = "weighted Gini index of the two branches"

# What the sheet's task asks for at each node, and the measure by which the best split scores highest.
MEASURES = {
    "the gain of each column": GAIN,
    "the gain ratio of each column": GAIN_RATIO,
    "the weighted Gini index of each column's best two-way split": GINI_FALL,
    "its fall under each column's best two-way split": GINI_FALL,
}

WHOLE_TREE = "Grow the whole tree"
FIRST_SPLIT_ONLY = "and stop there."
BASE_TWO = "Logarithms are to base 2."
BRANCH_PER_VALUE = "A split has a branch for each value."
TWO_SUBSETS = "A split divides a column's values into two subsets."
CUT_MIDWAY = (
    "A number is cut in two, midway between two neighbouring values at the node, "
    "and may be cut again further down."
)
ON_THE_CUT = "A value on a cut point goes with the lower ones."
CUT_BY_GAIN = "For a gain ratio, choose the cut point by its gain, and then work out that cut's ratio."
MISSING_IN_GAIN = (
    "To find a column's gain, leave out the rows with a ? in it. "
    "Multiply the gain of the rows that are left by their share of the node."
)
MISSING_IN_GINI = (
    "To score a column, leave out the rows with a ? in it. Take the weighted Gini index of the two branches "
    "away from the Gini index of the rows that are left, and multiply that by those rows' share of the node."
)
MISSING_IN_SPLIT_INFORMATION = "In the split information, the rows with a ? count as one more branch."
MISSING_IS_SHARED = (
    "Once a split is chosen, a row with a ? in its column follows every branch, in proportion to the rows "
    "with a value that each branch takes. From there on it counts as that part of a row."
)
MINIMUM_ROWS = (
    "A split does not count unless at least two of its branches each get rows that add up to 1 or more, "
    "without the rows that have a ? in its column."
)
STOP_BY_GAIN = "A node is a leaf if no split has a gain above 0."
STOP_BY_GINI = "A node is a leaf if no split lowers its Gini index."
LEAF_CLASS = "A leaf predicts its commonest class."
UNSEEN_VALUE = "If no branch of a split has a new row's value, that node's commonest class is predicted."
UNSEEN_IN_SUBSETS = "If neither branch of a split has a new row's value, it takes the one with more rows."
MISSING_IN_NEW_ROW = (
    "A new row with a ? is shared out in the same proportions. The class shares of the leaves that it "
    "reaches are averaged in those proportions, and the larger wins."
)
LARGEST_CHILD = (
    "Take the largest child of the root that is split again; of equals, the one with the earliest row."
)


class UnsolvableError(Exception):
    """The sheet leaves out a rule, asks something unknown, or leaves the student with a tie."""


@dataclass
class Solution:
    """The answers to one sheet.

    `answers` has one item per numbered question: a float, or the name of a column or of a class.

    In `tree`, a leaf is the name of its class, and any other node is `(column, {branch: subtree})`.
    A branch is a sorted tuple of the values that take it or, for a number, `("<=", cut)` or `(">", cut)`:

        ("soil", {("clay", "loam"): "no", ("sand",): ("height", {("<=", 26.0): "no", (">", 26.0): "yes"})})
    """

    answers: list[float | str]
    tree: str | tuple


@dataclass
class Row:
    """A row of the table. Its weight is below 1 once it has been shared out among branches."""

    number: int
    cells: dict[str, str]
    label: str
    weight: Fraction = Fraction(1)


@dataclass
class Sheet:
    """What is printed on one sheet. `columns` leaves out the column to predict."""

    title: str
    text: str
    columns: list[str]
    rows: list[Row]
    questions: list[str]

    def require(self, sentence):
        """Raise unless the sheet prints this sentence."""
        if sentence not in self.text:
            raise UnsolvableError(f"the sheet does not say: {sentence}")

    @property
    def measure(self):
        """The measure that chooses the splits of this sheet's tree."""
        for words, measure in MEASURES.items():
            if words in self.text:
                return measure
        raise UnsolvableError("the sheet does not say how to score a split")


@dataclass
class Split:
    """A way to divide rows by one column. `cut` is None unless the column is a number."""

    column: str
    branches: list[tuple]
    cut: float | None = None

    def branch_of(self, value):
        """The branch that takes this value, or None if there is none."""
        if value == MISSING:
            return None
        if self.cut is not None:
            return ("<=", self.cut) if float(value) <= self.cut else (">", self.cut)
        return next((branch for branch in self.branches if value in branch), None)

    def groups(self, rows):
        """The rows that each branch takes, without those that lack a value in the column."""
        return [
            [row for row in rows if self.branch_of(row.cells[self.column]) == branch]
            for branch in self.branches
        ]


@dataclass
class Node:
    """A node of the tree, with a child for each branch. A leaf has no split."""

    rows: list[Row]
    split: Split | None
    children: dict[tuple, "Node"]


def solve_sheets(html: str) -> list[Solution]:
    """Solve every sheet of a page, in order. Raise `UnsolvableError` if a student could not."""
    return [solve(read_sheet(article)) for article in elements("article", html)]


def solve(sheet):
    """Grow one sheet's tree and answer its questions."""
    try:
        root = grow(sheet, sheet.rows, levels_to_grow(sheet))
        answers = [answer(sheet, root, question) for question in sheet.questions]
        return Solution(answers, plain_tree(sheet, root))
    except UnsolvableError as error:
        raise UnsolvableError(f"{sheet.title}: {error}") from error


# Reading a sheet


def elements(tag, html):
    """The contents of each HTML element with this tag."""
    return re.findall(rf"<{tag}(?:\s[^>]*)?>(.*?)</{tag}>", html, flags=re.DOTALL)


def text_of(html):
    """The words of some HTML, with single spaces between them."""
    without_tags = re.sub(r"<[^>]+>", " ", html)
    return " ".join(unescape(without_tags).split())


def read_sheet(article):
    """Read the table and the questions from the HTML of one sheet."""
    text = text_of(article)
    target = re.search(r"(?:predicts|predicting) “(.+?)”", text)
    if target is None:
        raise UnsolvableError("the sheet does not say which column to predict")
    header, *lines = elements("tr", article)
    names = [text_of(cell) for cell in elements("th", header)[1:]]
    return Sheet(
        title=text_of(elements("h1", article)[0]),
        text=text,
        columns=[name for name in names if name != target[1]],
        rows=[read_row(line, names, target[1]) for line in lines],
        questions=[text_of(item) for item in elements("li", elements("ol", article)[0])],
    )


def read_row(line, names, target):
    """Read one line of the table, whose first cell is the row's number."""
    number, *values = (text_of(cell) for cell in elements("td", line))
    cells = dict(zip(names, values, strict=True))
    label = cells.pop(target)
    return Row(int(number), cells, label)


def read_new_row(description):
    """Turn "soil is missing, light is sun" into cells like those of the table."""
    pairs = (part.split(" is ", 1) for part in description.split(", "))
    return {column: MISSING if value == "missing" else value for column, value in pairs}


def levels_to_grow(sheet):
    """How many levels of splits the sheet allows."""
    if FIRST_SPLIT_ONLY in sheet.text:
        return 1
    sheet.require(WHOLE_TREE)
    return float("inf")


# Scoring a split


def size(rows):
    """The number of rows, with a shared row counting as its part."""
    return sum(row.weight for row in rows)


def class_shares(rows):
    """Each class's share of the rows."""
    total = size(rows)
    shares = Counter()
    for row in rows:
        shares[row.label] += row.weight / total
    return shares


def bits(shares):
    """The entropy of shares that add up to 1."""
    return sum(-share * log2(share) for share in shares if share > 0)


def entropy(rows):
    """The entropy of the rows' classes."""
    return bits(class_shares(rows).values())


def gini(rows):
    """The Gini index of the rows' classes."""
    return float(1 - sum(share**2 for share in class_shares(rows).values()))


def rows_with_value(rows, column):
    """The rows whose cell in this column is not missing."""
    return [row for row in rows if row.cells[column] != MISSING]


def weighted(impurity, groups):
    """The average impurity of groups of rows, each counting by its size."""
    return sum(size(group) * impurity(group) for group in groups) / sum(size(group) for group in groups)


def fall(sheet, rows, split, impurity):
    """How far a split lowers `impurity`, which is `entropy` or `gini`."""
    known = rows_with_value(rows, split.column)
    if len(known) < len(rows):
        sheet.require(MISSING_IN_GINI if impurity is gini else MISSING_IN_GAIN)
    fall_among_known = impurity(known) - weighted(impurity, split.groups(rows))
    return fall_among_known * size(known) / size(rows)


def split_information(sheet, rows, split):
    """The entropy of the branches' sizes."""
    shares = [size(group) / size(rows) for group in split.groups(rows)]
    missing_share = 1 - sum(shares)
    if missing_share:
        sheet.require(MISSING_IN_SPLIT_INFORMATION)
    return bits([*shares, missing_share])


def score(sheet, rows, split, measure):
    """A split's gain, gain ratio or fall in the Gini index. Higher is better."""
    if measure == GINI_FALL:
        return fall(sheet, rows, split, gini)
    gain = fall(sheet, rows, split, entropy)
    return gain if measure == GAIN else gain / split_information(sheet, rows, split)


# Choosing a split


def leaders(options, merit):
    """The options that share the highest merit."""
    merits = [merit(option) for option in options]
    return [option for option, own in zip(options, merits, strict=True) if max(merits) - own < ROUNDING]


def the_only(options, choice):
    """The one option there is. If there are several, the student faces a tie."""
    if len(options) != 1:
        raise UnsolvableError(f"{len(options)} equally good answers for {choice}: {options}")
    return options[0]


def is_number(sheet, column):
    """Whether every value in the column is a number."""
    values = (row.cells[column] for row in rows_with_value(sheet.rows, column))
    return all(re.fullmatch(r"-?\d+(\.\d+)?", value) for value in values)


def cuts(column, values):
    """A split midway between each two neighbouring numbers."""
    numbers = sorted({float(value) for value in values})
    points = [(low + high) / 2 for low, high in pairwise(numbers)]
    return [Split(column, [("<=", point), (">", point)], point) for point in points]


def two_way_splits(column, values):
    """Every division of the values into two subsets, each once: the first value is always on the left."""
    rights = [right for count in range(1, len(values)) for right in combinations(values[1:], count)]
    lefts = [tuple(value for value in values if value not in right) for right in rights]
    return [Split(column, [left, right]) for left, right in zip(lefts, rights, strict=True)]


def possible_splits(sheet, rows, column, measure):
    """Every split of these rows on a column. Only the Gini index is used with subsets of values."""
    values = sorted({row.cells[column] for row in rows_with_value(rows, column)})
    if len(values) < 2:
        return []
    if is_number(sheet, column):
        sheet.require(CUT_MIDWAY)
        return cuts(column, values)
    if measure == GINI_FALL:
        return two_way_splits(column, values)
    return [Split(column, [(value,) for value in values])]


def is_allowed(sheet, rows, split):
    """Whether two branches each get rows whose weights add up to at least 1."""
    large_enough = [group for group in split.groups(rows) if size(group) >= 1]
    if len(large_enough) < 2:
        sheet.require(MINIMUM_ROWS)
    return len(large_enough) >= 2


def best_splits(sheet, rows, column, measure):
    """A column's best allowed split: none, one, or several that score the same."""
    splits = possible_splits(sheet, rows, column, measure)
    allowed = [split for split in splits if is_allowed(sheet, rows, split)]
    if measure == GAIN_RATIO and is_number(sheet, column):
        sheet.require(CUT_BY_GAIN)
        return best_cuts_by_gain(sheet, rows, allowed, measure)
    return leaders(allowed, lambda split: score(sheet, rows, split, measure))


def best_cuts_by_gain(sheet, rows, splits, measure):
    """The cuts with the highest gain. A tie is harmless only if they also score the same by `measure`."""
    best = leaders(splits, lambda split: score(sheet, rows, split, GAIN))
    if leaders(best, lambda split: score(sheet, rows, split, measure)) != best:
        raise UnsolvableError(f"cut points tie on gain but differ in {measure}: {best}")
    return best


def winning_splits(sheet, rows, measure):
    """The best split on any column, or several if they tie, or none if no split improves on the node."""
    splits = [split for column in sheet.columns for split in best_splits(sheet, rows, column, measure)]
    improving = [split for split in splits if score(sheet, rows, split, measure) > ROUNDING]
    return leaders(improving, lambda split: score(sheet, rows, split, measure))


# Growing and using the tree


def grow(sheet, rows, levels):
    """Grow the tree of these rows, with at most this many levels of splits."""
    if levels == 0 or len(class_shares(rows)) == 1:
        return Node(rows, None, {})
    sheet.require(TWO_SUBSETS if sheet.measure == GINI_FALL else BRANCH_PER_VALUE)
    winners = winning_splits(sheet, rows, sheet.measure)
    if not winners:
        sheet.require(STOP_BY_GINI if sheet.measure == GINI_FALL else STOP_BY_GAIN)
        return Node(rows, None, {})
    split = the_only(winners, f"the split of rows {[row.number for row in rows]}")
    parts = share_out(sheet, rows, split)
    return Node(rows, split, {branch: grow(sheet, part, levels - 1) for branch, part in parts.items()})


def share_out(sheet, rows, split):
    """The rows of each branch, with a part of every row that lacks a value in the split's column."""
    missing = [row for row in rows if row.cells[split.column] == MISSING]
    if missing:
        sheet.require(MISSING_IS_SHARED)
    parts = {}
    for branch, group in zip(split.branches, split.groups(rows), strict=True):
        share = size(group) / (size(rows) - size(missing))
        parts[branch] = group + [Row(row.number, row.cells, row.label, row.weight * share) for row in missing]
    return parts


def commonest(shares):
    """The class with the largest share."""
    return the_only(leaders(list(shares), shares.get), "the commonest class")


def predicted_shares(sheet, node, cells):
    """The class shares that the tree under this node gives to a new row."""
    if node.split is None:
        return class_shares(node.rows)
    value = cells[node.split.column]
    if value == MISSING:
        return averaged_shares(sheet, node, cells)
    if node.split.cut is not None and float(value) == node.split.cut:
        sheet.require(ON_THE_CUT)
    branch = node.split.branch_of(value)
    if branch is None and sheet.measure == GINI_FALL:
        sheet.require(UNSEEN_IN_SUBSETS)
        larger = leaders(list(node.children), lambda branch: size(node.children[branch].rows))
        branch = the_only(larger, "the branch with more rows")
    if branch is None:
        sheet.require(UNSEEN_VALUE)
        return class_shares(node.rows)
    return predicted_shares(sheet, node.children[branch], cells)


def averaged_shares(sheet, node, cells):
    """The class shares of a new row that follows every branch of this node."""
    sheet.require(MISSING_IN_NEW_ROW)
    average = Counter()
    for child in node.children.values():
        proportion = size(child.rows) / size(node.rows)
        for label, share in predicted_shares(sheet, child, cells).items():
            average[label] += proportion * share
    return average


def plain_tree(sheet, node):
    """The tree under this node, in the shape that `Solution` describes."""
    if node.split is None:
        sheet.require(LEAF_CLASS)
        return commonest(class_shares(node.rows))
    return node.split.column, {branch: plain_tree(sheet, child) for branch, child in node.children.items()}


# Answering the questions


def answer(sheet, root, question):
    """The answer to one numbered question."""
    if found := re.fullmatch(r"What is the (entropy|Gini index) of all the rows\?", question):
        return named_impurity(sheet, root.rows, found[1])
    if found := re.fullmatch(r"At the root, what is the (.+) for the best split on “(.+)”\?", question):
        return score_at_root(sheet, column=found[2], asked=found[1])
    if found := re.fullmatch(r"Where is the best cut point of “(.+)”\?", question):
        return the_only(best_splits(sheet, root.rows, found[1], sheet.measure), "the cut point").cut
    if question == "Which column does the root split on?":
        return root.split.column
    if found := re.search(r"for each category, which column has the highest (.+) at the root\?", question):
        return root_chosen_by(sheet, found[1])
    if found := re.search(r"What is the (entropy|Gini index) of this node's rows\?$", question):
        return named_impurity(sheet, largest_child(sheet, root).rows, found[1])
    if question == "Which column does that child split on?":
        return largest_child(sheet, root).split.column
    if found := re.fullmatch(r"In a new row, (.+)\. What does the tree predict\?", question):
        return commonest(predicted_shares(sheet, root, read_new_row(found[1])))
    raise UnsolvableError(f"unknown question: {question}")


def named_impurity(sheet, rows, name):
    """The "entropy" or the "Gini index" of the rows."""
    if name == "Gini index":
        return gini(rows)
    sheet.require(BASE_TWO)
    return entropy(rows)


def score_at_root(sheet, column, asked):
    """The measure that a question asks for, of a column's best split of all the rows."""
    if asked not in (GAIN, GAIN_RATIO, GINI_FALL, WEIGHTED_GINI):
        raise UnsolvableError(f"unknown measure: {asked}")
    splits = best_splits(sheet, sheet.rows, column, sheet.measure)
    if not splits:
        raise UnsolvableError(f"the root has no split on {column}")
    if asked == WEIGHTED_GINI:
        return weighted(gini, splits[0].groups(sheet.rows))
    return score(sheet, sheet.rows, splits[0], asked)


def root_chosen_by(sheet, measure):
    """The column that the gain or the gain ratio would put at the root."""
    if measure not in (GAIN, GAIN_RATIO):
        raise UnsolvableError(f"unknown measure: {measure}")
    columns = {split.column for split in winning_splits(sheet, sheet.rows, measure)}
    return the_only(sorted(columns), f"the root by {measure}")


def largest_child(sheet, root):
    """The largest child of the root that is split again; of equals, the one with the earliest row."""
    sheet.require(LARGEST_CHILD)
    split_again = [branch for branch, child in root.children.items() if child.split]
    largest = leaders(split_again, lambda branch: size(root.children[branch].rows))
    earliest = leaders(largest, lambda branch: -min(row.number for row in root.children[branch].rows))
    return root.children[the_only(earliest, "the largest child")]
