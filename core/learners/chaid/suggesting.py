"""Suggest groups for a category by CHAID's merging, on all the training rows and for any algorithm."""

from dataclasses import replace

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.kernels.chaid.merging import MOST_CATEGORIES
from gainly.core.learners.chaid.merger import Merger
from gainly.core.learners.training import TrainingResult
from gainly.core.preparing.encode import EncodedTarget, assemble, encode_column
from gainly.core.preparing.grouping import Groups, counted_name, range_name
from gainly.core.preparing.specs import feature_spec
from gainly.core.reading.table import Table
from gainly.core.recipe.schema import ColumnSpec
from gainly.core.support.errors import GainlyError
from gainly.core.support.names import free_name


def merged_groups(fit: TrainingResult, table: Table, name: str) -> Groups:
    """Merge a column's values that do not differ significantly.

    Its present groups and its missing values take no part.
    """
    dataset = fit.dataset
    asked = feature_spec(fit.recipe, table, name)
    keys = {key: value for key, value in asked.spec.as_dict().items() if key not in ("groups", "rest")}
    if asked.spec.order:  # The order may name groups.
        keys["order"] = [
            value for label in asked.spec.order for value in asked.spec.groups.get(label, [label])
        ]
    ungrouped = replace(asked, spec=ColumnSpec(**keys))
    column = encode_column(ungrouped, table.columns[name], dataset.rows, dataset.outcomes)
    values = column.feature.values
    if len(values) > MOST_CATEGORIES:
        raise GainlyError(
            msg(
                "CHAID passes over {columns:q}: it merges at most {most} values.",
                columns=[name],
                most=MOST_CATEGORIES,
            )
        )
    alone = assemble(dataset.rows, EncodedTarget(dataset.target, dataset.outcomes), [column])
    merger = Merger(alone, fit.recipe.tree.merge_significance)
    known_rows = np.flatnonzero(column.codes < len(values))
    merged = (
        merger.column_test(merger.node(known_rows), 0, min_leaf=0).competing.groups if len(known_rows) else []
    )
    rows_by_value = np.bincount(column.codes)
    groups: Groups = {}
    for codes in merged:
        if len(codes) == 1:
            continue
        if column.feature.is_ordered:
            members = list(values[codes[0] : codes[-1] + 1])
            wanted = range_name(members[0], members[-1])
        else:
            members = [values[code] for code in sorted(codes, key=lambda code: -rows_by_value[code])]
            wanted = counted_name(members[0], len(members))
        groups[free_name(wanted, values)] = members
    if not groups:
        raise GainlyError(msg("There is nothing to merge: the values all differ, or there are only two."))
    return groups
