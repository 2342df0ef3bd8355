"""ID3 and the textbook's C4.5 in plain, slow Python: the yardstick for the kernels."""

import math
from collections import Counter
from itertools import pairwise

TIE = 1e-9


def entropy(weights):
    return -sum(own / sum(weights) * math.log2(own / sum(weights)) for own in weights if own > 0)


def weight(rows):
    return sum(own for _, own in rows)


def class_weights(rows):
    totals = Counter()
    for row, own in rows:
        totals[row["class"]] += own
    return totals


def impurity(rows):
    return entropy(list(class_weights(rows).values()))


def best_split(rows, column, categories, min_leaf):
    """(gain, threshold, the known rows of each branch), or None if the column is no candidate."""
    known = [own for own in rows if own[0][column] is not None]
    if column in categories:
        splits = [(None, [[own for own in known if own[0][column] == v] for v in categories[column]])]
    else:
        values = sorted({row[column] for row, _ in known})
        cuts = [(low + high) / 2 for low, high in pairwise(values)]
        splits = [
            (cut, [[own for own in known if (own[0][column] > cut) == side] for side in (False, True)])
            for cut in cuts
        ]
    best = None
    for cut, parts in splits:
        if sum(bool(part) and weight(part) > min_leaf - TIE for part in parts) >= 2:
            after = sum(weight(part) * impurity(part) for part in parts)
            gain = (weight(known) * impurity(known) - after) / weight(rows)
            if best is None or gain > best[0] + TIE:
                best = gain, cut, parts
    return best


def grow(rows, columns, categories, by_ratio, min_leaf, depth):
    """`rows` are (dict, weight) pairs, and `depth` the tests that are still allowed."""
    node = {"weights": class_weights(rows), "children": []}
    if len(node["weights"]) < 2 or depth == 0:
        return node
    best_score, chosen = 0, None
    for column in columns:
        split = best_split(rows, column, categories, min_leaf)
        if split and split[0] > TIE:
            missing = [own for own in rows if own[0][column] is None]
            score = split[0] / entropy([*map(weight, split[2]), weight(missing)]) if by_ratio else split[0]
            if score > best_score + TIE:
                best_score, chosen = score, (column, *split[1:], missing)
    if chosen:
        node["column"], node["threshold"], parts, missing = chosen
        for part in parts:
            share = weight(part) / sum(map(weight, parts))
            below = part + [(row, own * share) for row, own in missing if share]
            node["children"].append(grow(below, columns, categories, by_ratio, min_leaf, depth - 1))
    return node
