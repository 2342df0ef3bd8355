"""What monitoring found: by leaf, by column, and as a verdict."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gainly.core.evaluation.checks.unseen import unseen_labels
from gainly.core.evaluation.diagnostic_table import diagnostic_table
from gainly.core.evaluation.drift import BASELINE_SHARE, Shift, shift, stability_terms
from gainly.core.evaluation.monitoring import Monitoring
from gainly.core.evaluation.scored import NumberPredictions, Predictions
from gainly.core.evaluation.uncertainty import critical_t, critical_z
from gainly.core.explain.rules import Rules
from gainly.core.explain.scores import score_in_full
from gainly.core.explain.segments import FAILS, HOLDS, TOO_FEW, Segments, is_notable, segments
from gainly.core.i18n.messages import Listing, Message, as_is, msg, plural, rows_phrase
from gainly.core.support.arrays import Flags
from gainly.core.support.lazy import kept_with

MODERATE_PSI = 0.1
LARGE_PSI = 0.25
THRESHOLDS = msg(
    "A stability index (PSI) under {moderate} means little change, and one over {large} a large change. "
    "Few rows give a high index by chance, so the verdict counts only what chance does not explain.",
    moderate=MODERATE_PSI,
    large=LARGE_PSI,
)
_NOTABLE_NEW_SHARE = 0.01  # New values in a smaller share of the rows get no remark.
_MOST_FAILING = 0.5  # With a larger share of the rows in leaves that fail, the verdict is to retrain.
# Each of six kinds of test may raise a false alarm this often, over all its columns or leaves together.
_FALSE_ALARMS = 0.008
# Smaller moves of the target do not count as a change.
_LEAST_MOVE_OF_A_RATE = 0.2  # as a share of the rate, or of 1 - rate if that is smaller
_LEAST_MOVE_OF_THE_MEAN = 0.1  # in standard deviations
_MOST_COLUMN_REMARKS = 4
_NEW_VALUES_NAMED = 3

# The severity of a change
_NO_CHANGE = 0
_MODERATE_CHANGE = 1
_LARGE_CHANGE = 2


def _changed_segments(monitoring: Monitoring, judged: Segments) -> Flags:
    """Flag each segment whose rate or mean has moved enough to matter, and by more than chance.

    The chance error of both the old rows and the new ones counts.
    """
    assert judged.in_test
    old = judged.in_training(BASELINE_SHARE * monitoring.n_old)
    new = judged.in_test
    z = critical_z(_FALSE_ALARMS / len(judged.table))
    is_rate = judged.value == "rate"
    if not is_rate:  # A small leaf's own spread was chosen to be low.
        old = old._replace(spread=np.maximum(old.spread, new.spread))
        new = new._replace(spread=old.spread)
    is_higher = new.values > old.values
    old_low, old_high = old.interval(is_rate, z)
    new_low, new_high = new.interval(is_rate, z)
    # Chance explains a gap as wide as the two half-intervals that face each other, added in quadrature.
    slack = np.hypot(
        np.where(is_higher, old_high, old_low) - old.values,
        np.where(is_higher, new_low, new_high) - new.values,
    )
    is_beyond_chance = np.abs(new.values - old.values) > slack
    return np.asarray(is_beyond_chance & is_notable(new.values, old.values, old.overall, judged.spread))


def _leaf_verdicts(monitoring: Monitoring, judged: Segments) -> "pd.Series[Any]":
    """Say whether each leaf holds up on the new rows, as HOLDS, FAILS or TOO_FEW, indexed by its node."""
    changed = _changed_segments(monitoring, judged).tolist()
    verdicts = []
    for has_changed, segment_verdict in zip(changed, judged.table["holds_up"], strict=True):
        if has_changed:
            verdicts.append(FAILS)
        elif segment_verdict == TOO_FEW:
            verdicts.append(TOO_FEW)
        else:
            verdicts.append(HOLDS)
    return pd.Series(verdicts, judged.table["leaf"], object)


def leaves_table(monitoring: Monitoring) -> pd.DataFrame:
    """Tabulate each leaf's share of the old and the new rows, and with labels whether it holds up.

    The leaf with the largest term of the stability index comes first. Rates are as in `segments`.
    """
    return kept_with(monitoring, "leaves", lambda: _build_leaves_table(monitoring)).copy(deep=False)


def _build_leaves_table(monitoring: Monitoring) -> pd.DataFrame:
    model = monitoring.model
    judged = segments(monitoring.model, monitoring.test)
    by_leaf = judged.table.set_index("leaf").reindex(monitoring.nodes)
    figure = judged.value
    rules = Rules(model)

    columns = {
        "leaf": monitoring.nodes,
        "rule": list(map(rules.of_rows_ending_at, monitoring.nodes.tolist())),
        "expected_share": monitoring.expected,
        "actual_share": monitoring.actual,
        "psi": stability_terms(monitoring.expected, monitoring.actual),
        f"expected_{figure}": by_leaf[figure].to_numpy(),
    }
    if judged.test:
        verdicts = _leaf_verdicts(monitoring, judged)
        columns |= {
            f"actual_{figure}": by_leaf[f"test_{figure}"].to_numpy(),
            "holds_up": verdicts.reindex(monitoring.nodes).fillna("").to_numpy(),
        }
    table = pd.DataFrame(columns)[(monitoring.expected > 0) | (monitoring.actual > 0)]
    return table.sort_values("psi", ascending=False, kind="stable", ignore_index=True)


def columns_table(monitoring: Monitoring) -> pd.DataFrame:
    """Tabulate each column's stability index and new values. Without a baseline table, it is empty."""
    lines = [
        (
            name,
            drift.psi,
            msg("yes") if drift.is_tested else msg("no"),
            msg("{values}", values=list(drift.unseen)),
            sum(drift.unseen.values()) or math.nan,
        )
        for name, drift in (monitoring.columns or {}).items()
    ]
    return pd.DataFrame(lines, columns=["column", "psi", "tested", "new values", "new share"])


class Verdict(NamedTuple):
    level: str  # stable, watch or retrain
    lead: Message  # the verdict in a sentence or two
    reasons: list[Message]


def _severity_of_shift(moved: Shift, n_tests: int = 1) -> int:
    """Grade a shift as no change beyond chance, a moderate change or a large one.

    The chance of a false alarm is divided among `n_tests`, the number of shifts that are graded together.
    """
    if moved.p_value > _FALSE_ALARMS / n_tests or moved.psi < MODERATE_PSI:
        return _NO_CHANGE
    return _LARGE_CHANGE if moved.beyond_chance > LARGE_PSI else _MODERATE_CHANGE


def _has_unusually_many_new_values(
    share: float, usual: float, monitoring: Monitoring, n_tests: int = 1
) -> bool:
    """Whether more rows have a new value than a column with so many rare values would give anyway.

    `share` is the share of the new rows that have one, and `usual` the share to be expected.
    """
    old, new = (np.array([part, 1 - part]) for part in (usual, share))
    is_more = share > max(usual, _NOTABLE_NEW_SHARE)
    return is_more and shift(old, new, monitoring.n_old, monitoring.n_new).p_value < _FALSE_ALARMS / n_tests


def _change_of_mean(monitoring: Monitoring, test: NumberPredictions) -> tuple[int, list[Message]]:
    """Grade the move of a numeric target's mean since training, with a remark if it has moved."""
    model = monitoring.model
    weight, old_mean, squared_error = model.unweighted_statistics[0]
    n_new = test.sample.n_units
    n_old = BASELINE_SHARE * monitoring.n_old
    new_mean = float(np.average(test.actual, weights=test.weights))
    spread = math.sqrt(squared_error / weight)
    error = max(spread, float(np.std(test.actual))) * math.sqrt(1 / n_old + 1 / n_new)
    gap = abs(new_mean - old_mean)
    gap_by_chance = critical_t(critical_z(_FALSE_ALARMS), n_new - 1) * error
    has_moved = gap > max(gap_by_chance, _LEAST_MOVE_OF_THE_MEAN * spread)
    if not has_moved:
        return _NO_CHANGE, []
    remark = msg(
        "The mean has gone from {old} to {new}.", old=model.shown(old_mean), new=model.shown(new_mean)
    )
    severity = _LARGE_CHANGE if gap - error > spread / 2 else _MODERATE_CHANGE
    return severity, [remark]


def _change_of_class_shares(monitoring: Monitoring, test: Predictions) -> tuple[int, list[Message]]:
    """Grade the move of the classes' shares since training, with a remark if they have moved.

    The remark names the class of interest among two, or else the class with the largest term of the index.
    """
    model = monitoring.model
    root = model.unweighted_statistics[0]
    new = np.bincount(test.actual, test.weights, len(test.labels)) / test.total
    old = np.pad(root / root.sum(), (0, len(new) - len(root)))
    moved = shift(old, new, monitoring.n_old, test.sample.n_units)
    terms = stability_terms(old, new)
    label = model.positive if model.positive is not None and len(new) == 2 else int(terms.argmax())
    least_move = _LEAST_MOVE_OF_A_RATE * min(old[label], 1 - old[label])
    if moved.p_value > _FALSE_ALARMS or abs(new[label] - old[label]) < least_move:
        return _NO_CHANGE, []
    remark = msg(
        "The share of {label:q} has gone from {old:.1%} to {new:.1%}.",
        label=model.shown_class(test.labels[label]),
        old=old[label],
        new=new[label],
    )
    severity = _LARGE_CHANGE if moved.beyond_chance > LARGE_PSI else _MODERATE_CHANGE
    return severity, [remark]


def _target_change(monitoring: Monitoring) -> tuple[int, list[Message]]:
    """Compare the overall rate or mean with that of the training rows. Give a severity, and any remark."""
    test = monitoring.test
    if test is None:
        return _NO_CHANGE, []
    if isinstance(test, NumberPredictions):
        return _change_of_mean(monitoring, test)
    return _change_of_class_shares(monitoring, test)


def _loss_of_separation(monitoring: Monitoring) -> tuple[int, list[Message]]:
    """Grade how much less the leaves tell the new rows apart than is usual, with a remark if they do.

    The change is large if they hardly tell them apart.
    """
    if monitoring.separation is None:
        return _NO_CHANGE, []
    slope, error, least_usual = monitoring.separation
    one_sided_z = critical_z(2 * _FALSE_ALARMS)
    if not least_usual or slope + one_sided_z * error >= least_usual:
        return _NO_CHANGE, []
    remark = msg(
        "On these rows, the differences between the leaves are only {share:.0%} of those in training.",
        share=max(slope, 0.0),
    )
    severity = _LARGE_CHANGE if slope < least_usual / 2 else _MODERATE_CHANGE
    return severity, [remark]


def _column_remarks(monitoring: Monitoring) -> list[Message]:
    """Name the columns that have drifted, and those with unusually many new values."""
    drifts = monitoring.columns or {}
    remarks = []
    moved = [
        msg("{column:q} ({psi:.2f})", column=name, psi=drift.psi)
        for name, drift in drifts.items()
        if _severity_of_shift(drift.shift, len(drifts)) != _NO_CHANGE
    ]
    if moved:
        remarks.append(msg("These columns have drifted: {columns}.", columns=moved))
    for name, drift in drifts.items():
        share = sum(drift.unseen.values())
        is_unusual = _has_unusually_many_new_values(share, drift.usual_unseen, monitoring, len(drifts))
        if is_unusual and len(remarks) < _MOST_COLUMN_REMARKS:
            values = Listing(tuple(drift.unseen), _NEW_VALUES_NAMED)
            remarks.append(
                msg(
                    "In {column:q}, {share:.0%} of the rows have a new value: {values:q}.",
                    column=name,
                    share=share,
                    values=values,
                )
            )
    if drifts:
        return remarks
    # Without a baseline table, only the share of the rows that met a new value in the tree is known.
    n_values = sum(len(feature.raw_values) for feature in monitoring.model.tested_features)
    usual_share = min(n_values / monitoring.n_old, 1.0)
    if _has_unusually_many_new_values(monitoring.unseen_share, usual_share, monitoring):
        remarks.append(
            msg(
                "{share:.0%} of the rows meet a value that training never saw.", share=monitoring.unseen_share
            )
        )
    return remarks


def _failing_share_and_remarks(monitoring: Monitoring, leaves: pd.DataFrame) -> tuple[float, list[Message]]:
    """Give the share of the rows in leaves that do not hold up, and remarks on what the labels show."""
    if monitoring.test is None:
        return 0.0, [msg("The table has no labels, so it cannot show whether the tree is still right.")]
    failing = leaves["actual_share"][[verdict == FAILS for verdict in leaves["holds_up"]]]
    remark = plural(
        "{count} leaf, with {share:.0%} of the rows, does not hold up.",
        "{count} leaves, with {share:.0%} of the rows, do not hold up.",
        len(failing),
        share=failing.sum(),
    )
    remarks = [remark] if len(failing) else []
    return float(failing.sum()), [*remarks, score_in_full(monitoring.test)]


def _catches_too_few(monitoring: Monitoring) -> bool:
    """Whether a rule's sensitivity on the new rows lies below its target, with its whole interval."""
    wanted = monitoring.model.recipe.sensitivity
    table = diagnostic_table(monitoring.test) if wanted and monitoring.test else None
    return bool(wanted and table and table.sensitivity.high < wanted.at_least)


def verdict(monitoring: Monitoring, leaves: pd.DataFrame) -> Verdict:
    """Decide whether the tree is stable, should be watched or needs retraining, and give the reasons.

    `leaves` is the result of `leaves_table`.
    """
    column_remarks = _column_remarks(monitoring)
    failing_share, label_remarks = _failing_share_and_remarks(monitoring, leaves)
    rows_severity = _severity_of_shift(monitoring.shift)
    target_severity, target_remarks = _target_change(monitoring)
    separation_severity, separation_remarks = _loss_of_separation(monitoring)
    if separation_severity == _LARGE_CHANGE:
        level = "retrain"
        lead = msg("The tree has lost most of its power to predict. Consider retraining.")
    elif rows_severity == _LARGE_CHANGE:
        level = "retrain"
        lead = msg("The rows have changed a lot. Consider retraining.")
    elif failing_share > _MOST_FAILING:
        level = "retrain"
        lead = msg("Most rows lie in leaves that no longer hold up. Consider retraining.")
    elif target_severity == _LARGE_CHANGE:
        level = "retrain"
        lead = msg("The target has changed a lot. Consider retraining.")
    elif _catches_too_few(monitoring):
        level = "watch"
        lead = msg("The rule catches fewer cases than it is meant to. Look into it before you rely on it.")
    elif rows_severity or target_severity or separation_severity or column_remarks or failing_share:
        level = "watch"
        lead = msg("Something has changed. Look into it before you rely on the tree.")
    elif monitoring.separation and monitoring.separation.could_be_guessing:
        level = "stable"
        lead = msg("No change shows, but on these rows the tree is no better than guessing.")
    elif len(leaves) - 1 > MODERATE_PSI * monitoring.n_new:
        # Chance alone gives an index of about (leaves - 1) / rows.
        level = "stable"
        lead = msg("No change shows, but so few rows could show only a large one.")
    else:
        level = "stable"
        lead = msg("The rows are much like those that the tree was grown on.")
    unseen = monitoring.test and unseen_labels(monitoring.test, monitoring.model.recipe)
    index_sentence = msg(
        "On {rows} of {file}, the leaves have a stability index of {psi:.3f}.",
        rows=rows_phrase(monitoring.rows_counted),
        file=as_is(monitoring.file),
        psi=monitoring.psi,
    )
    reasons = [index_sentence, *column_remarks, *separation_remarks, *target_remarks, *label_remarks]
    if unseen:
        reasons.append(unseen.message)
    return Verdict(level, lead, reasons)


def as_document(monitoring: Monitoring) -> dict[str, Any]:
    """The monitoring result as the command line writes it in JSON."""
    leaves = leaves_table(monitoring)
    judged = verdict(monitoring, leaves)
    unseen = monitoring.test and unseen_labels(monitoring.test, monitoring.model.recipe)
    records = leaves.drop(columns="holds_up", errors="ignore").assign(rule=leaves["rule"].map(str))
    warnings = list(map(str, monitoring.warnings))
    if unseen:
        warnings.append(str(unseen.message))
    document = {
        "rows": monitoring.rows,
        "psi": monitoring.psi,
        "verdict": judged.level,
        "leaves": records.astype(object).where(records.notna(), None).to_dict("records"),
        "test": monitoring.test.as_dict() if monitoring.test else None,
        "warnings": warnings,
    }
    if monitoring.columns is not None:
        document["columns"] = {
            name: {"psi": drift.psi, "unseen": list(drift.unseen)}
            for name, drift in monitoring.columns.items()
        }
    return document
