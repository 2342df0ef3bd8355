"""The working at the selected node."""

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
from gainly.core.models.splits import SubsetSplit
from gainly.core.reading.table import Table
from gainly.core.recipe.parameters import in_force
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.render import charts
from gainly.core.render.images import Pixels
from gainly.core.render.tables import HEADINGS
from gainly.core.values.numbers import weight_text
from gainly.pages.controls.tables import SHOWN_ROWS, chart, narrow_table, table
from gainly.pages.controls.text import caption, escaped, say
from gainly.pages.controls.widgets import remembered
from gainly.pages.server.session import workspace

_COLUMNS_CHARTED = 12
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def _after(working: NodeExplanation) -> dict[str, str]:
    return {
        "impurity after": str(msg("{symbol} after", symbol=working.tree.target.criterion.impurity.symbol))
    }


def candidates(working: NodeExplanation) -> None:
    frame = working.candidates
    ranked = working.ranked()
    best = frame.loc[ranked[:_COLUMNS_CHARTED]]
    narrow_table(frame if len(frame) <= _COLUMNS_CHARTED else frame.loc[ranked[:SHOWN_ROWS]], _after(working))
    measures = sorted(
        (key for key in ("gain", "gain ratio") if key in frame),
        key=lambda key: HEADINGS[key] != working.tree.target.criterion.name,
    )
    chart(
        charts.bars(best["column"].tolist(), {HEADINGS[key]: best[key].tolist() for key in measures}),
        "candidates",
    )


def other_columns(working: NodeExplanation) -> None:
    """Show how other columns would do here. Each takes a small search, so the last node's result is kept."""
    asked = working.fit.recipe, workspace().run.setup, working.model.path_to(working.node), len(working.tree)
    if (found := workspace().pages.results.alternatives.get(asked, lambda: alternatives(working))) is None:
        caption(msg("A leaf has no split to compare. You can force one, and the search will work around it."))
        return
    before = msg("These figures are for the tree as the search found it, before your pruning.")
    say(sentences(before if working.fit.is_pruned_by_hand else None, found.verdict))
    narrow_table(found.table, {"loss": str(found.measure)})
    caption(METHOD)


def _branch_table(model: FittedModel, branches: Branches) -> None:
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


def sums(working: NodeExplanation) -> None:
    model = working.model
    tree = working.tree
    node = working.node
    st.latex(typeset([impurity_formula(tree.target, working.statistics)]))
    names = {model.features[column].name: column for column in working.splittable()}
    if not names or tree.stop[node] == StopReason.PURE:
        return
    tested = model.split(node).feature.name if tree.branches[node] else None
    usual = tested if tested in names else next(iter(names))
    # Each node and each split of it starts on its own column.
    name = remembered(
        st.selectbox, f"candidate {node} {usual}", msg("If it is split on"), usual, options=list(names)
    )
    column = names[name or ""]
    if (branches := working.branches(column)) is None:
        caption(msg("This column cannot be cut here, because too few rows would lie on one side."))
        return
    _branch_table(model, branches)
    st.latex(typeset([*branch_formulas(tree.target, branches), *score_formulas(working, column, branches)]))
    caption(
        sentences(
            msg(
                "D stands for the node's rows, A for the column, and {symbol} for the {impurity}.",
                symbol=tree.target.criterion.impurity.symbol,
                impurity=tree.target.criterion.impurity.name,
            ),
            msg("D with a star stands for its rows that have a value.")
            if tree.target.weight(branches.missing)
            else None,
            msg("Gain′ is the gain after J48's penalty for trying many cut points.")
            if working.scored.scores.penalty[column]
            else None,
        )
    )
    if model.features[column].has_thresholds:
        cuts = working.cuts(column)
        notation = model.features[column].notation
        chart(charts.gain_by_threshold(cuts, model.features[column].name, notation), "thresholds")
        if len(cuts) <= SHOWN_ROWS:
            table(
                cuts.drop(columns="allowed").assign(threshold=cuts["threshold"].map(notation.shown)),
                _after(working),
            )
    elif isinstance(branches.split, SubsetSplit):
        subsets = subsets_tried(working, column)
        say(subsets.method)
        table(subsets.table, _after(working))


def pruning(fit: TrainingResult) -> None:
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


def pictures(working: NodeExplanation, source: Table, pixels: Pixels) -> None:
    names = [feature.name for feature in working.model.features]
    marked = (
        None if working.tree.stop[working.node] else pixels.place(names[working.tree.column[working.node]])
    )
    left, right = st.columns(2)
    with left:
        chart(charts.picture(pixels.mean(source, *working.table_rows()), marked, "gray"), "mean")
    with right:
        chart(charts.picture(pixels.painted(names, working.scored.scores.gain), marked, "viridis"), "gains")
    caption(
        sentences(
            msg(
                "The first picture is the mean of the node's rows. "
                "The second is brighter where a pixel's gain is higher."
            ),
            msg("The tested pixel is framed.") if marked else None,
        )
    )
