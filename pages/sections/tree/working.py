"""The working at the selected node: the arithmetic that chose its split."""

import numpy as np
import pandas as pd
import streamlit as st

from gainly.core.explain.working.alternatives import METHOD, alternatives
from gainly.core.explain.working.formulas import branch_formulas, impurity_formula, score_formulas, typeset
from gainly.core.explain.working.node import Branches, NodeExplanation
from gainly.core.explain.working.reasons import pruning_table
from gainly.core.explain.working.subsets import subsets_tried
from gainly.core.i18n.messages import msg, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import Split, SubsetSplit
from gainly.core.reading.table import Table
from gainly.core.recipe.conditions import Condition
from gainly.core.recipe.parameters import in_force
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.render import charts
from gainly.core.render.images import Pixels
from gainly.core.render.tables import HEADINGS
from gainly.core.values.numbers import weight_text
from gainly.pages.controls.tables import SHOWN_ROWS, chart, narrow_table, table
from gainly.pages.controls.text import caption, escaped, say
from gainly.pages.controls.widgets import remembered_widget
from gainly.pages.server.session import workspace

_COLUMNS_CHARTED = 12
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def _impurity_after_heading(working: NodeExplanation) -> dict[str, str]:
    """Head the column of the impurity after a split with the criterion's own symbol."""
    return {
        "impurity after": str(msg("{symbol} after", symbol=working.tree.target.criterion.impurity.symbol))
    }


def show_candidates(working: NodeExplanation) -> None:
    """Show each column's score at the node in a table, and the best ones in a chart."""
    frame = working.candidates
    ranked = working.ranked()
    best = frame.loc[ranked[:_COLUMNS_CHARTED]]
    # A few columns keep their order, and many are listed from the best down.
    listed = frame if len(frame) <= _COLUMNS_CHARTED else frame.loc[ranked[:SHOWN_ROWS]]
    narrow_table(listed, _impurity_after_heading(working))
    # The measure that the criterion goes by comes first.
    measures = sorted(
        (key for key in ("gain", "gain ratio") if key in frame),
        key=lambda key: HEADINGS[key] != working.tree.target.criterion.name,
    )
    chart(
        charts.bars(best["column"].tolist(), {HEADINGS[key]: best[key].tolist() for key in measures}),
        "candidates",
    )


def show_other_columns(working: NodeExplanation) -> None:
    """Show how other columns would do here. Each takes a small search, so the last node's result is kept."""
    memo_key = (
        working.fit.recipe,
        workspace().run.setup,
        working.model.path_to(working.node),
        len(working.tree),
    )
    comparison = workspace().pages.results.alternatives.get(memo_key, lambda: alternatives(working))
    if comparison is None:
        caption(msg("A leaf has no split to compare. You can force one, and the search will work around it."))
        return
    before_pruning = msg("These figures are for the tree as the search found it, before your pruning.")
    say(sentences(before_pruning if working.fit.is_pruned_by_hand else None, comparison.verdict))
    narrow_table(comparison.table, {"loss": str(comparison.measure)})
    caption(METHOD)


def _show_branch_table(model: FittedModel, branches: Branches) -> None:
    """Show a table of the branches, named as in the formulas."""
    statistics = branches.statistics[:SHOWN_ROWS]
    target = model.tree.target
    labels = [
        msg(
            "D{number}: {label}",
            number=str(i + 1).translate(_SUBSCRIPTS),
            label=branches.split.condition(i).label(),
        )
        for i in range(len(statistics))
    ]
    if target.weight(branches.missing):
        labels = [*labels, msg("(missing)")]
        statistics = np.vstack([statistics, branches.missing])
    figures = model.branch_figures(statistics)
    frame = pd.DataFrame({"label": labels, "rows": map(weight_text, target.weight(statistics)), **figures})
    table(frame, {key: str(model.shown(int(key))) for key in figures if key.isdigit()})


def _explain_symbols(working: NodeExplanation, column: int, branches: Branches) -> None:
    """Say what the symbols in the formulas for a split on this column stand for."""
    target = working.tree.target
    legend = [
        msg(
            "D stands for the node's rows, A for the column, and {symbol} for the {impurity}.",
            symbol=target.criterion.impurity.symbol,
            impurity=target.criterion.impurity.name,
        )
    ]
    if target.weight(branches.missing):
        legend.append(msg("D with a star stands for its rows that have a value."))
    if working.scored.scores.penalty[column]:
        legend.append(msg("Gain′ is the gain after J48's penalty for trying many cut points."))
    caption(sentences(*legend))


def _show_cut_points(working: NodeExplanation, column: int) -> None:
    """Chart the gain at each cut point of a numeric column, and list them unless there are too many."""
    feature = working.model.features[column]
    cuts = working.cuts(column)
    chart(charts.gain_by_threshold(cuts, feature.name, feature.notation), "thresholds")
    if len(cuts) <= SHOWN_ROWS:
        thresholds = cuts["threshold"].map(feature.notation.shown)
        table(cuts.drop(columns="allowed").assign(threshold=thresholds), _impurity_after_heading(working))


def _conditions(split: Split) -> list[Condition]:
    return [split.condition(branch) for branch in range(len(split))]


def show_sums(working: NodeExplanation) -> None:
    """Show the formulas for the node's impurity, and for a split on a column that the visitor chooses."""
    model = working.model
    tree = working.tree
    node = working.node
    st.latex(typeset([impurity_formula(tree.target, working.statistics)]))
    names = {model.features[column].name: column for column in working.splittable()}
    if not names or tree.stop[node] == StopReason.PURE:
        return
    tested = model.split(node).feature.name if tree.branches[node] else None
    default_name = tested if tested in names else next(iter(names))
    # Each node and each split of it starts on its own column.
    name = remembered_widget(
        st.selectbox,
        f"candidate {node} {default_name}",
        msg("If it is split on"),
        default_name,
        options=list(names),
    )
    column = names[name or ""]
    branches = working.branches(column)
    if branches is None:
        caption(msg("This column cannot be cut here, because too few rows would lie on one side."))
        return
    if name == tested and tree.forced[node] and _conditions(branches.split) != _conditions(model.split(node)):
        caption(msg("This is the column's best split, and not the one that you forced."))
    _show_branch_table(model, branches)
    st.latex(typeset([*branch_formulas(tree.target, branches), *score_formulas(working, column, branches)]))
    _explain_symbols(working, column, branches)
    if model.features[column].has_thresholds:
        _show_cut_points(working, column)
    elif isinstance(branches.split, SubsetSplit):
        subsets = subsets_tried(working, column)
        say(subsets.method)
        table(subsets.table, _impurity_after_heading(working))


def show_own_part(working: NodeExplanation, part: str) -> None:
    """Show a part of the working that the learner gives itself."""
    for block in working.own_working(part):
        if isinstance(block, pd.DataFrame):
            narrow_table(block)
        else:
            say(block)


def show_pruning(fit: TrainingResult) -> None:
    """List the splits that were weighed for pruning. Under cp pruning, link to the pruning sequence."""
    if in_force(fit.recipe.tree).prune == "cp" and st.button(escaped(msg("Show the pruning sequence"))):
        workspace().pages.choices.update({"way to compare": "size", "what to try": "sequence"})
        st.switch_page("pages/compare.py", query_params=st.query_params.to_dict())
    if not fit.pruned_tree.pruned_by.any():
        caption(msg("No split was weighed for pruning. Choose a method in the sidebar."))
        return
    narrow_table(pruning_table(fit, SHOWN_ROWS))
    caption(
        msg(
            "These splits were weighed. Pruning works from the leaves up, "
            "and stopping early from the root down."
        )
    )


def show_pictures(working: NodeExplanation, source: Table, pixels: Pixels) -> None:
    """For a table of images, show the mean image of the node's rows and each pixel's gain."""
    names = [feature.name for feature in working.model.features]
    marked = None
    if not working.tree.stop[working.node]:
        tested_column = working.tree.column[working.node]
        marked = pixels.place(names[tested_column])
    left, right = st.columns(2)
    with left:
        chart(charts.picture(pixels.mean(source, *working.table_rows()), marked, "gray"), "mean")
    with right:
        chart(
            charts.picture(pixels.image_of_values(names, working.scored.scores.gain), marked, "viridis"),
            "gains",
        )
    caption(
        sentences(
            msg(
                "The first picture is the mean of the node's rows. "
                "The second is brighter where a pixel's gain is higher."
            ),
            msg("The tested pixel is framed.") if marked else None,
        )
    )
