"""What monitoring found: by leaf, by column, and as a verdict."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gainly.core.evaluation.drift import BASELINE_SHARE, Shift, shift, stability_terms
from gainly.core.evaluation.monitoring import Monitoring
from gainly.core.evaluation.scored import NumberPredictions
from gainly.core.evaluation.uncertainty import t_of, z_of
from gainly.core.evaluation.unseen import unseen_labels
from gainly.core.explain.rules import Rules
from gainly.core.explain.scores import score_in_full
from gainly.core.explain.segments import FAILS, HOLDS, TOO_FEW, Segments, is_notable, segments
from gainly.core.i18n.messages import Listing, Message, as_is, msg, plural, rows_phrase
from gainly.core.support.arrays import Flags
from gainly.core.support.lazy import kept_with

MODERATE = 0.1
LARGE = 0.25
THRESHOLDS = msg(
    "A stability index (PSI) under {moderate} means little change, and one over {large} a large change. "
    "Few rows give a high index by chance, so the verdict counts only what chance does not explain.",
    moderate=MODERATE,
    large=LARGE,
)
_NOTABLE_NEW_SHARE, _MOST_FAILING = 0.01, 0.5  # of the rows
# Each of six kinds of test may raise a false alarm this often, over all its columns or leaves together.
_FALSE_ALARMS = 0.008
_LEAST_MOVE_OF_A_RATE, _LEAST_MOVE_OF_THE_MEAN = 0.2, 0.1  # of the rate, and of the standard deviation


def _has_changed(found: Monitoring, judged: Segments) -> Flags:
    """Whether each segment's figure has moved by more than chance, in the old rows and the new, explains."""
    assert judged.in_test
    old = judged.in_training(BASELINE_SHARE * found.n_old)
    new = judged.in_test
    z = z_of(_FALSE_ALARMS / len(judged.table))
    is_rate = judged.value == "rate"
    if not is_rate:  # A small leaf's own spread was chosen to be low.
        old = old._replace(spread=np.maximum(old.spread, new.spread))
        new = new._replace(spread=old.spread)
    is_higher = new.values > old.values
    old_low, old_high = old.interval(is_rate, z)
    new_low, new_high = new.interval(is_rate, z)
    slack = np.hypot(
        np.where(is_higher, old_high, old_low) - old.values,
        np.where(is_higher, new_low, new_high) - new.values,
    )
    is_beyond_chance = np.abs(new.values - old.values) > slack
    return np.asarray(is_beyond_chance & is_notable(new.values, old.values, old.overall, judged.spread))


def leaves_table(found: Monitoring) -> pd.DataFrame:
    """The leaves, by their term of the stability index, largest first. Rates are as in `segments`."""
    return kept_with(found, "leaves", lambda: _leaves_table(found)).copy(deep=False)


def _leaves_table(found: Monitoring) -> pd.DataFrame:
    model = found.model
    judged = segments(found.model, found.test)
    by_leaf = judged.table.set_index("leaf").reindex(found.nodes)
    key = judged.value
    rules = Rules(model)

    columns = {
        "leaf": found.nodes,
        "rule": list(map(rules.of_rows_ending_at, found.nodes.tolist())),
        "expected_share": found.expected,
        "actual_share": found.actual,
        "psi": stability_terms(found.expected, found.actual),
        f"expected_{key}": by_leaf[key].to_numpy(),
    }
    if judged.test:
        pairs = zip(_has_changed(found, judged).tolist(), judged.table["holds_up"], strict=True)
        words = [
            FAILS if has_changed else TOO_FEW if said == TOO_FEW else HOLDS for has_changed, said in pairs
        ]
        verdicts = pd.Series(words, judged.table["leaf"], object)
        columns |= {
            f"actual_{key}": by_leaf[f"test_{key}"].to_numpy(),
            "holds_up": verdicts.reindex(found.nodes).fillna("").to_numpy(),
        }
    table = pd.DataFrame(columns)[(found.expected > 0) | (found.actual > 0)]
    return table.sort_values("psi", ascending=False, kind="stable", ignore_index=True)


def columns_table(found: Monitoring) -> pd.DataFrame:
    lines = [
        (
            name,
            drift.psi,
            msg("yes") if drift.is_tested else msg("no"),
            msg("{values}", values=list(drift.unseen)),
            sum(drift.unseen.values()) or math.nan,
        )
        for name, drift in (found.columns or {}).items()
    ]
    return pd.DataFrame(lines, columns=["column", "psi", "tested", "new values", "new share"])


class Verdict(NamedTuple):
    level: str  # stable, watch or retrain
    lead: Message
    reasons: list[Message]


def _level(moved: Shift, n_tests: int = 1) -> int:
    """Return 0 for no change beyond chance, 1 for a moderate one and 2 for a large one."""
    if moved.p_value > _FALSE_ALARMS / n_tests or moved.psi < MODERATE:
        return 0
    return 2 if moved.beyond_chance > LARGE else 1


def _is_unusual(share: float, usual: float, found: Monitoring, n_tests: int = 1) -> bool:
    """Whether more rows have a new value than a column with so many rare values would give anyway."""
    old, new = (np.array([part, 1 - part]) for part in (usual, share))
    is_more = share > max(usual, _NOTABLE_NEW_SHARE)
    return is_more and shift(old, new, found.n_old, found.n_new).p_value < _FALSE_ALARMS / n_tests


def _about_the_target(found: Monitoring) -> tuple[int, list[Message]]:
    """Compare the overall rate or mean with that of the training rows."""
    model = found.model
    test = found.test
    if test is None:
        return 0, []
    root = model.unweighted_statistics[0]
    n_new = test.sample.n_units
    if isinstance(test, NumberPredictions):
        mean = float(np.average(test.actual, weights=test.weights))
        spread = math.sqrt(root[2] / root[0])
        n_old = BASELINE_SHARE * found.n_old
        error = max(spread, float(np.std(test.actual))) * math.sqrt(1 / n_old + 1 / n_new)
        gap = abs(mean - root[1])
        is_moved = gap > max(t_of(z_of(_FALSE_ALARMS), n_new - 1) * error, _LEAST_MOVE_OF_THE_MEAN * spread)
        remark = msg(
            "The mean has gone from {old} to {new}.", old=model.shown(root[1]), new=model.shown(mean)
        )
        return (1 + (gap - error > spread / 2), [remark]) if is_moved else (0, [])
    new = np.bincount(test.actual, test.weights, len(test.labels)) / test.total
    old = np.pad(root / root.sum(), (0, len(new) - len(root)))
    moved = shift(old, new, found.n_old, n_new)
    terms = stability_terms(old, new)
    label = model.positive if model.positive is not None and len(new) == 2 else int(terms.argmax())
    if moved.p_value > _FALSE_ALARMS or abs(new[label] - old[label]) < _LEAST_MOVE_OF_A_RATE * min(
        old[label], 1 - old[label]
    ):
        return 0, []
    remark = msg(
        "The share of {label:q} has gone from {old:.1%} to {new:.1%}.",
        label=model.shown_class(test.labels[label]),
        old=old[label],
        new=new[label],
    )
    return 1 + (moved.beyond_chance > LARGE), [remark]


def _about_separation(found: Monitoring) -> tuple[int, list[Message]]:
    """Return 0 if the leaves tell the rows apart as usual, 1 if they do so less, and 2 if hardly."""
    if found.separation is None:
        return 0, []
    slope, error, least_usual = found.separation
    one_sided = z_of(2 * _FALSE_ALARMS)
    if not least_usual or slope + one_sided * error >= least_usual:
        return 0, []
    remark = msg(
        "On these rows, the differences between the leaves are only {share:.0%} of those in training.",
        share=max(slope, 0.0),
    )
    return 1 + (slope < least_usual / 2), [remark]


def _about_columns(found: Monitoring) -> list[Message]:
    drifts = found.columns or {}
    remarks = []
    moved = [
        msg("{column:q} ({psi:.2f})", column=name, psi=drift.psi)
        for name, drift in drifts.items()
        if _level(drift.shift, len(drifts))
    ]
    if moved:
        remarks.append(msg("These columns have drifted: {columns}.", columns=moved))
    for name, drift in drifts.items():
        share = sum(drift.unseen.values())
        if _is_unusual(share, drift.usual_unseen, found, len(drifts)) and len(remarks) < 4:
            values = Listing(tuple(drift.unseen), 3)
            remarks.append(
                msg(
                    "In {column:q}, {share:.0%} of the rows have a new value: {values:q}.",
                    column=name,
                    share=share,
                    values=values,
                )
            )
    n_values = sum(len(feature.raw_values) for feature in found.model.tested_features)
    if not drifts and _is_unusual(found.unseen_share, min(n_values / found.n_old, 1.0), found):
        remarks.append(
            msg("{share:.0%} of the rows meet a value that training never saw.", share=found.unseen_share)
        )
    return remarks


def _about_labels(found: Monitoring, leaves: pd.DataFrame) -> tuple[float, list[Message]]:
    """The share of the rows in leaves that do not hold up, and remarks on what the labels show."""
    if found.test is None:
        return 0.0, [msg("The table has no labels, so it cannot show whether the tree is still right.")]
    failing = leaves["actual_share"][[verdict == FAILS for verdict in leaves["holds_up"]]]
    remark = plural(
        "{count} leaf, with {share:.0%} of the rows, does not hold up.",
        "{count} leaves, with {share:.0%} of the rows, do not hold up.",
        len(failing),
        share=failing.sum(),
    )
    return float(failing.sum()), [*[remark] * bool(len(failing)), score_in_full(found.test)]


def verdict(found: Monitoring, leaves: pd.DataFrame) -> Verdict:
    psi = found.psi
    remarks = _about_columns(found)
    failing, scores = _about_labels(found, leaves)
    of_the_rows = _level(found.shift)
    of_the_target, overall = _about_the_target(found)
    of_the_leaves, weakened = _about_separation(found)
    if of_the_leaves == 2:
        level = "retrain"
        lead = msg("The tree has lost most of its power to predict. Consider retraining.")
    elif of_the_rows == 2:
        level = "retrain"
        lead = msg("The rows have changed a lot. Consider retraining.")
    elif failing > _MOST_FAILING:
        level = "retrain"
        lead = msg("Most rows lie in leaves that no longer hold up. Consider retraining.")
    elif of_the_target == 2:
        level = "retrain"
        lead = msg("The target has changed a lot. Consider retraining.")
    elif of_the_rows or of_the_target or of_the_leaves or remarks or failing:
        level = "watch"
        lead = msg("Something has changed. Look into it before you rely on the tree.")
    elif found.separation and found.separation.could_be_guessing:
        level = "stable"
        lead = msg("No change shows, but on these rows the tree is no better than guessing.")
    elif len(leaves) - 1 > MODERATE * found.n_new:  # Chance alone gives an index of about their quotient.
        level = "stable"
        lead = msg("No change shows, but so few rows could show only a large one.")
    else:
        level = "stable"
        lead = msg("The rows are much like those that the tree was grown on.")
    unseen = found.test and unseen_labels(found.test, found.model.recipe)
    scores = [*weakened, *overall, *scores, *([unseen.message] if unseen else [])]
    index = msg(
        "On the {rows} of {file}, the leaves have a stability index of {psi:.3f}.",
        rows=rows_phrase(found.rows),
        file=as_is(found.file),
        psi=psi,
    )
    return Verdict(level, lead, [index, *remarks, *scores])


def as_document(found: Monitoring) -> dict[str, Any]:
    """The monitoring result as the command line writes it in JSON."""
    leaves = leaves_table(found)
    judged = verdict(found, leaves)
    unseen = found.test and unseen_labels(found.test, found.model.recipe)
    records = leaves.drop(columns="holds_up", errors="ignore").assign(rule=leaves["rule"].map(str))
    document = {
        "rows": found.rows,
        "psi": found.psi,
        "verdict": judged.level,
        "leaves": records.astype(object).where(records.notna(), None).to_dict("records"),
        "test": found.test.as_dict() if found.test else None,
        "warnings": [*map(str, found.warnings), *([str(unseen.message)] if unseen else [])],
    }
    drifts = {
        name: {"psi": drift.psi, "unseen": list(drift.unseen)}
        for name, drift in (found.columns or {}).items()
    }
    return document | ({} if found.columns is None else {"columns": drifts})
