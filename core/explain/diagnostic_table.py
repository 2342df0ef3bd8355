"""The diagnostic table and the subgroups, as tables and sentences for people."""

import math

import pandas as pd

from gainly.core.evaluation.diagnostic_table import diagnostic_table
from gainly.core.evaluation.intervals import Figure
from gainly.core.evaluation.metrics import ACCURACY, METRICS, RMSE, SENSITIVITY, SPECIFICITY, Metric
from gainly.core.evaluation.scored import Scored
from gainly.core.evaluation.subgroups import Subgroups, compared_figures
from gainly.core.i18n.messages import Listing, Message, joined, msg, plural, sentences
from gainly.core.recipe.purposes import purpose_of
from gainly.core.support.tolerances import TIE
from gainly.core.values.numbers import exact_percent, significant

_NO_FIGURE = "–"
# The keys of the columns in a table of subgroups
_KEYS: dict[Metric, str] = {
    SENSITIVITY: "sensitivity",
    SPECIFICITY: "specificity",
    ACCURACY: "accuracy",
    METRICS["auc"]: "AUC",
    RMSE: "RMSE",
}


def _share_text(share: float) -> str:
    return _NO_FIGURE if math.isnan(share) else f"{share:.1%}"


def _ratio_text(ratio: float) -> str:
    if not math.isfinite(ratio):
        return _NO_FIGURE if math.isnan(ratio) else "∞"
    return f"{ratio:.2f}" if 0.1 <= ratio < 10 else significant(ratio, 2)


def _with_interval(figure: Figure, metric: Metric = SENSITIVITY) -> Message:
    """Write a figure with its interval, by default as a share."""
    value, low, high = map(metric.write, figure[:3])
    if math.isnan(figure.low):
        return msg("{value}", value=value)
    return msg("{value} ({low} to {high})", value=value, low=low, high=high)


def diagnostic_frame(scored: Scored, in_numbers: bool = False) -> pd.DataFrame | None:
    """Lay out the six figures with their intervals and meanings. Without a class of interest, give None.

    `in_numbers`, it has each figure and the ends of its interval as numbers, for a spreadsheet.
    """
    table = diagnostic_table(scored)
    if table is None:
        return None
    shares = {
        msg("Sensitivity (recall)"): (table.sensitivity, msg("Of the cases, the share that is flagged")),
        msg("Specificity"): (table.specificity, msg("Of the other rows, the share that is cleared")),
        msg("Positive predictive value (precision)"): (
            table.ppv,
            msg("Of the flagged rows, the share of cases"),
        ),
        msg("Negative predictive value"): (table.npv, msg("Of the cleared rows, the share that is no case")),
    }
    ratios = {
        msg("Positive likelihood ratio"): (
            table.positive_likelihood_ratio,
            msg("Being flagged multiplies the odds of a case by this"),
        ),
        msg("Negative likelihood ratio"): (
            table.negative_likelihood_ratio,
            msg("Being cleared multiplies the odds of a case by this"),
        ),
    }
    if in_numbers:
        numbers = [(name, *figure[:3]) for name, (figure, _) in (shares | ratios).items()]
        return pd.DataFrame(numbers, columns=["measure", "value", "low", "high"]).replace(math.inf, math.nan)
    lines = []
    for figures, write in ((shares, _share_text), (ratios, _ratio_text)):
        for name, (figure, meaning) in figures.items():
            ends = msg("{low} to {high}", low=write(figure.low), high=write(figure.high))
            lines.append((name, write(figure.value), _NO_FIGURE if math.isnan(figure.low) else ends, meaning))
    return pd.DataFrame(lines, columns=["measure", "value", "95% interval", "meaning"])


def about_diagnostic_table(scored: Scored) -> Message:
    """Say which rows the diagnostic table counts, and what a case and a flag are."""
    model = scored.model
    label = model.shown(model.positive or 0)
    if model.caught_class is None:
        terms = msg(
            "A case is a row of {label:q}, and a row is flagged if the tree predicts that class.", label=label
        )
    else:
        terms = msg("A case is a row of {label:q}.", label=label)
    return sentences(
        msg("The figures count {rows}.", rows=scored.source),
        terms,
        msg("The predictive values hold only where cases are as common as in these rows."),
    )


def diagnostic_line(scored: Scored) -> Message | None:
    """Write the diagnostic table as one line for the command line."""
    frame = diagnostic_frame(scored)
    if frame is None:
        return None
    figures = [
        msg("{name} {value} ({interval})", name=name, value=value, interval=ends)
        for name, value, ends, _ in frame.itertuples(index=False)
    ]
    return joined(figures, msg("; "))


def subgroup_figures(scored: Scored) -> dict[str, tuple[Figure, Metric]]:
    """The figures to list for a subgroup, by their keys, each with a metric that can write it."""
    figures = {_KEYS[metric]: (figure, metric) for metric, figure in compared_figures(scored)}
    table = diagnostic_table(scored)
    if table and purpose_of(scored.model.recipe) != "segments":
        figures |= {"ppv": (table.ppv, SENSITIVITY), "npv": (table.npv, SENSITIVITY)}
    return figures


def subgroups_frame(subgroups: Subgroups, in_numbers: bool = False) -> pd.DataFrame:
    """Lay out the subgroups, a line each. `in_numbers`, a figure and its interval take three columns."""
    lines = []
    for subgroup in subgroups.members:
        scored = subgroup.scored
        line: dict[str, object] = {"subgroup": subgroup.name, "rows": subgroup.n_rows}
        if diagnostic_table(scored):
            line["cases"] = int((scored.actual == scored.model.positive).sum()) // scored.repeats
        for key, (figure, metric) in subgroup_figures(scored).items():
            if in_numbers:
                line |= {key: figure.value, f"{key}_low": figure.low, f"{key}_high": figure.high}
            else:
                line[key] = _with_interval(figure, metric)
        lines.append(line)
    return pd.DataFrame(lines)


def _below_the_target(subgroups: Subgroups, is_clearly: bool) -> list[Message]:
    """Name the subgroups where a rule catches less than was asked: clearly, or else only within noise."""
    wanted = subgroups.members[0].scored.model.recipe.sensitivity
    names = []
    for subgroup in subgroups.members:
        table = diagnostic_table(subgroup.scored)
        is_below = wanted and table and table.sensitivity.value < wanted.at_least - TIE
        if wanted and table and is_below and (table.sensitivity.high < wanted.at_least) == is_clearly:
            names.append(subgroup.name)
    is_true_of_all = len(names) == len(subgroups.members)
    if not (wanted and names) or (is_true_of_all and not is_clearly):
        return []
    figures = {
        "column": subgroups.column,
        "values": Listing(tuple(names), separator=msg(" or ")),
        "target": exact_percent(wanted.at_least),
    }
    if is_clearly:
        return [
            msg(
                "Where {column} is {values}, the sensitivity is below the target of {target}, "
                "and so is its whole interval.",
                **figures,
            )
        ]
    return [
        msg(
            "Where {column} is {values}, the sensitivity is below the target of {target}, "
            "but that could be noise.",
            **figures,
        )
    ]


def subgroup_warnings(subgroups: Subgroups | None) -> list[Message]:
    """Say where a rule falls clearly below its target, and where a subgroup differs by more than noise."""
    if subgroups is None:
        return []
    warnings = _below_the_target(subgroups, is_clearly=True)
    findings = [
        msg(
            "Where it is {value}, the {measure} is {figure}, against {rest} in the other test rows.",
            value=subgroup.name,
            measure=metric.name,
            figure=metric.write(figure.value),
            rest=metric.write(of_the_rest.value),
        )
        for subgroup, metric, figure, of_the_rest in subgroups.differences
    ]
    if findings:
        opening = msg("The test figures differ with {column:q} by more than noise.", column=subgroups.column)
        model = subgroups.members[0].scored.model
        is_tested = any(feature.name == subgroups.column for feature in model.tested_features)
        by_design = msg("The tree itself splits on that column, so some difference is to be expected.")
        warnings.append(sentences(opening, *findings, by_design if is_tested else None))
    return warnings


def about_subgroups(subgroups: Subgroups) -> Message:
    """Say which rows the subgroups count and, where `subgroup_warnings` has nothing, that none stands out."""
    scored = subgroups.members[0].scored
    counted = msg(
        "Together, the subgroups hold {rows}. The ranges are 95% intervals.",
        rows=scored.source,
    )
    unlisted = plural(
        "{count} rarer value is not listed.", "{count} rarer values are not listed.", subgroups.n_unlisted
    )
    verdict = None
    if len(subgroups.members) == 1:
        verdict = msg("These rows all have one value, so there is nothing to compare.")
    elif not subgroups.differences:
        verdict = msg("No subgroup differs from the others by more than noise.")
    return sentences(
        counted,
        unlisted if subgroups.n_unlisted else None,
        verdict,
        *_below_the_target(subgroups, is_clearly=False),
    )
