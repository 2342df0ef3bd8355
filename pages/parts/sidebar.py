"""The algorithm, its thresholds, pruning and testing."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from gainly.core.learning.settings import ALGORITHM_NAMES, Growth, pruning_of, validation_of
from gainly.core.numbers import spelled
from gainly.core.recipe import TreeRule
from gainly.core.scoring.plan import method_of
from gainly.core.scoring.run import Run
from gainly.core.workbench.editing import Changes
from gainly.pages.parts.session import bench
from gainly.pages.parts.text import caption
from gainly.pages.parts.widgets import editing, setting, worded

_PRUNINGS = {
    "none": "None",
    "error": "Estimated errors (C4.5)",
    "reduced_error": "Reduced error (validation rows)",
    "cost_complexity": "Cost complexity",
}
_TESTS = {
    "holdout": "Held-out rows",
    "first_rows": "All but the first rows",
    "cross_validation": "Cross-validation",
    "training": "Training rows only",
}
_VALIDATIONS = {"none": "None", "share": "A share of the training rows", "rows": "Picked by hand"}
_NO_LIMIT = float("inf")
_ROWS_TO_CLICK = 60
_SEEDS = {"min_value": 0, "max_value": 2**32 - 1, "help": "Another seed draws other rows."}


def _steps(*runs: tuple[float, float, float]) -> list[float]:
    return [
        round(first + i * step, 6)
        for first, last, step in runs
        for i in range(round((last - first) / step) + 1)
    ]


def _slider(
    label: str, key: str, value: float | None, stops: Sequence[float], help: str, off: Any = None
) -> None:
    """A value from a recipe file becomes one more stop. The stop `off` unsets the key."""
    shown = off if value is None else value
    editing(
        st.select_slider,
        label,
        shown,
        lambda new: {("tree", key): None if new == off else new},
        key=f"tree.{key}",
        options=sorted({*stops, shown}),
        format_func=lambda stop: "off" if stop == off else spelled(stop),
        help=help,
    )


def _growing(rule: TreeRule) -> None:
    criterion = Growth.of(rule).criterion
    setting(
        st.selectbox,
        "Algorithm",
        ("tree", "algorithm"),
        rule.algorithm,
        **worded(ALGORITHM_NAMES),
        help="ID3 picks by gain and C4.5 by gain ratio. J48 is Weka's C4.5, with all its refinements.",
    )
    depths = [*range(21), 25, 30, 40, 50, _NO_LIMIT]
    _slider(
        "Maximum depth",
        "max_depth",
        rule.max_depth,
        depths,
        "The most tests on the way to a leaf.",
        _NO_LIMIT,
    )
    about = "Stop where the majority class has more than this share of the rows."
    _slider("Purity", "purity", rule.purity, _steps((0.5, 1, 0.01)), about, 1.0)
    gains = _steps((0, 0.01, 0.001), (0.015, 0.1, 0.005), (0.11, 0.3, 0.01), (0.35, 1, 0.05))
    _slider(
        "Minimum gain", "min_gain", rule.min_gain, gains, "Stop where the best split gains fewer bits.", 0.0
    )
    leaves = _steps((0, 10, 1), (15, 50, 5), (60, 100, 10), (150, 500, 50))
    about = "A split needs two branches with at least this many rows."
    _slider("Minimum leaf", "min_leaf", criterion.min_leaf, leaves, about)
    if criterion.by_ratio:
        about = "Only columns with at least the average gain compete by gain ratio."
        key = ("tree", "above_average_gain")
        setting(st.toggle, "Above-average gain only", key, criterion.above_average, help=about)


def _pruning(rule: TreeRule) -> None:
    about = "How splits that only fit noise are removed after growing."
    method = setting(
        st.selectbox, "Pruning", ("tree", "prune"), pruning_of(rule), **worded(_PRUNINGS), help=about
    )
    if method == "error":
        stops = [0.0001, 0.001, 0.005, *_steps((0.01, 0.5, 0.01))]
        _slider("Confidence", "confidence", rule.confidence, stops, "A lower confidence prunes more.")
        about = "A split may be replaced by its largest branch."
        setting(st.toggle, "Subtree raising", ("tree", "subtree_raising"), rule.subtree_raising, help=about)
    elif method == "cost_complexity":
        stops = _steps((0, 10, 0.5), (11, 20, 1), (25, 100, 5), (150, 500, 50))
        _slider(
            "Alpha", "alpha", rule.alpha, stops, "The price of a leaf, in bits. A higher price prunes more."
        )
    elif method == "reduced_error":
        about = "Also prune where validation accuracy stays the same."
        setting(st.toggle, "A tie prunes", ("tree", "prune_ties"), rule.prune_ties, help=about)
    about = "Make a split only if it raises validation accuracy."
    setting(st.toggle, "Stop early", ("tree", "stop_early"), rule.stop_early, help=about)


def _percent(label: str, key: tuple[str, ...], share: float, help: str) -> None:
    stops = sorted({*_steps((0.05, 0.9, 0.05)), share})
    setting(
        st.select_slider,
        label,
        key,
        share,
        options=stops,
        format_func=lambda own: f"{100 * own:g}%",
        help=help,
    )


def _validation(run: Run) -> None:
    rule, key = run.recipe.tree, ("tree", "validation")
    validation = validation_of(rule)
    way = "none" if validation is None else "share" if validation.rows is None else "rows"

    def switching(new: str) -> Changes:
        if new == "none":
            unpruned: Changes = {("tree", "prune"): "none"} if rule.prune == "reduced_error" else {}
            return {key: None, ("tree", "stop_early"): None, **unpruned}
        return {key: {"rows": []} if new == "rows" else {}}

    about = "Training rows that the tree is not grown on. They judge its splits."
    editing(st.selectbox, "Validation rows", way, switching, **worded(_VALIDATIONS), help=about)
    if validation and validation.rows is None:
        _percent("Validation share", (*key, "share"), validation.share, "Of the training rows.")
        setting(st.number_input, "Validation seed", (*key, "seed"), validation.seed, **_SEEDS)
    elif validation and validation.rows is not None:
        numbers = sorted({*(run.fit.dataset.rows[:5000] + 1).tolist(), *validation.rows})
        widget, options = (
            (st.pills, {"selection_mode": "multi"})
            if len(numbers) <= _ROWS_TO_CLICK
            else (st.multiselect, {})
        )
        label, about = "Rows to validate on", "As numbered on the Data page."
        setting(widget, label, (*key, "rows"), list(validation.rows), options=numbers, help=about, **options)


def _testing(run: Run) -> None:
    if run.setup.test:
        caption(f"Testing on {run.setup.test.name}. To hold rows out instead, remove it on the Data page.")
        return
    evaluate, n_rows = run.recipe.evaluate, len(run.kept.rows)

    def switching(new: str) -> Changes:
        needs = {
            "first_rows": {"rows": max(1, n_rows * 7 // 10)},
            "cross_validation": {"folds": min(10, max(2, n_rows))},
        }
        return {("evaluate",): {"method": new, **needs.get(new, {})}}

    about = "The rows that test accuracy comes from."
    method = editing(
        st.selectbox, "Test on", method_of(evaluate, n_rows), switching, **worded(_TESTS), help=about
    )
    if method == "holdout":
        _percent("Share held out", ("evaluate", "share"), evaluate.share, "Drawn from each class alike.")
    elif method == "first_rows":
        about = "The rows after them are the test."
        setting(
            st.number_input, "Rows to train on", ("evaluate", "rows"), evaluate.rows, min_value=1, help=about
        )
    elif method == "cross_validation":
        about = "Each fold is tested by a tree grown on the others."
        setting(st.number_input, "Folds", ("evaluate", "folds"), evaluate.folds, min_value=2, help=about)
        about = "Each repeat deals the folds anew."
        setting(
            st.number_input, "Repeats", ("evaluate", "repeats"), evaluate.repeats, min_value=1, help=about
        )
    if method in ("holdout", "cross_validation"):
        setting(st.number_input, "Seed", ("evaluate", "seed"), evaluate.seed, **_SEEDS)


def sidebar() -> None:
    run = bench().run
    with st.container():
        _growing(run.recipe.tree)
    with st.container():
        _pruning(run.recipe.tree)
    with st.container():
        _validation(run)
    with st.container():
        _testing(run)
