"""Count the test rows at each node, for a picture that shows them beside the training rows."""

from typing import NamedTuple

import numpy as np

from gainly.core.evaluation.scored import Predictions, Scored
from gainly.core.i18n.messages import Message
from gainly.core.models.fitted import FittedModel
from gainly.core.preparing.information import class_counts
from gainly.core.support.arrays import Floats


class HeldOut(NamedTuple):
    """The test rows that reach each node. A row that is shared out counts where most of it ends."""

    source: Message  # which rows they are
    n_rows: Floats
    weight: Floats
    sums: (
        Floats  # for each node, the weight of each class; or one column, with the weighted sum of the target
    )

    def at(self, nodes: tuple[int, ...]) -> tuple[float, float, Floats]:
        """The count, the weight and the sums of the rows at some nodes together."""
        places = list(nodes)
        return (
            float(self.n_rows[places].sum()),
            float(self.weight[places].sum()),
            self.sums[places].sum(axis=0),
        )


def held_out_by_node(model: FittedModel, test: Scored) -> HeldOut:
    tree = model.tree
    ends = test.ends_in(model)
    weights = test.row_weights
    if isinstance(test, Predictions):
        sums = class_counts(ends, len(tree), test.actual, len(test.labels), weights)
    else:
        sums = np.bincount(ends, weights * test.actual, len(tree))[:, None]
    counts = np.bincount(ends, minlength=len(tree))
    totals = np.column_stack([counts, np.bincount(ends, weights, len(tree)), sums]).astype(np.float64)
    for splits in reversed(tree.internal_nodes_by_level):
        totals[splits] += tree.sum_over_children(totals, splits)
    return HeldOut(test.source, totals[:, 0], totals[:, 1], totals[:, 2:])
