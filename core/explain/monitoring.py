"""What monitoring found: by leaf, by column, and as a verdict."""

import math
from typing import Any, NamedTuple

import pandas as pd

from gainly.core.evaluation.monitoring import Monitoring, stability_terms
from gainly.core.explain.rules import conditions_at, in_plain_words
from gainly.core.explain.scores import score_in_full
from gainly.core.explain.segments import FAILS, segments
from gainly.core.i18n.messages import Listing, Message, as_is, msg, plural, rows_phrase

MODERATE, LARGE = 0.1, 0.25
THRESHOLDS = msg(
    "A stability index (PSI) under {moderate} means little change, and one over {large} a large change.",
    moderate=MODERATE,
    large=LARGE,
)
_NOTABLE_NEW_SHARE, _NOTABLE_FAILING, _MOST_FAILING = 0.01, 0.1, 0.5  # of the rows


def leaves_table(found: Monitoring) -> pd.DataFrame:
    """The leaves, by their term of the stability index, largest first. Rates are as in `segments`."""
    model, judged = found.model, segments(found.model, found.test)
    by_leaf, key = judged.table.set_index("leaf").reindex(found.nodes), judged.value

    def rule(node: int) -> Message:
        words = in_plain_words(model, conditions_at(model, node))
        if not model.tree.branches[node]:
            return words
        column = model.split(node).feature.name
        new = msg("{column} has a new value", column=column)
        return msg("{rule}; {more}", rule=words, more=new) if node else new

    columns = {
        "leaf": found.nodes,
        "rule": list(map(rule, found.nodes.tolist())),
        "expected_share": found.expected,
        "actual_share": found.actual,
        "psi": stability_terms(found.expected, found.actual),
        f"expected_{key}": by_leaf[key].to_numpy(),
    }
    if judged.test:
        columns |= {
            f"actual_{key}": by_leaf[f"test_{key}"].to_numpy(),
            "holds_up": by_leaf["holds_up"].fillna("").to_numpy(),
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


def _about_columns(found: Monitoring) -> list[Message]:
    drifts, remarks = found.columns or {}, []
    moved = [
        msg("{column:q} ({psi:.2f})", column=name, psi=drift.psi)
        for name, drift in drifts.items()
        if drift.psi >= MODERATE
    ]
    if moved:
        remarks.append(msg("These columns have drifted: {columns}.", columns=moved))
    for name, drift in drifts.items():
        if (share := sum(drift.unseen.values())) >= _NOTABLE_NEW_SHARE and len(remarks) < 4:
            values = Listing(tuple(drift.unseen), 3)
            remarks.append(
                msg(
                    "In {column:q}, {share:.0%} of the rows have a new value: {values:q}.",
                    column=name,
                    share=share,
                    values=values,
                )
            )
    if not drifts and found.unseen_share >= _NOTABLE_NEW_SHARE:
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
    psi, remarks, (failing, scores) = found.psi, _about_columns(found), _about_labels(found, leaves)
    if len(leaves) - 1 > MODERATE * found.rows:  # Chance alone gives an index of about their quotient.
        level, lead = "watch", msg("These are too few rows to judge so many leaves by.")
    elif psi > LARGE:
        level, lead = "retrain", msg("The rows have changed a lot. Consider retraining.")
    elif failing > _MOST_FAILING:
        level, lead = "retrain", msg("Most rows lie in leaves that no longer hold up. Consider retraining.")
    elif psi >= MODERATE or remarks or failing >= _NOTABLE_FAILING:
        level, lead = "watch", msg("Something has changed. Look into it before you rely on the tree.")
    else:
        level, lead = "stable", msg("The rows are much like those that the tree was grown on.")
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
    records = leaves.drop(columns="holds_up", errors="ignore").assign(rule=leaves["rule"].map(str))
    document = {
        "rows": found.rows,
        "psi": found.psi,
        "verdict": judged.level,
        "leaves": records.astype(object).where(records.notna(), None).to_dict("records"),
        "test": found.test.as_dict() if found.test else None,
        "warnings": list(map(str, found.warnings)),
    }
    drifts = {
        name: {"psi": drift.psi, "unseen": list(drift.unseen)}
        for name, drift in (found.columns or {}).items()
    }
    return document | ({} if found.columns is None else {"columns": drifts})
