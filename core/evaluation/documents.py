"""The test scores as the command line writes them in JSON."""

from gainly.core.evaluation.diagnostic_table import diagnostic_table
from gainly.core.evaluation.intervals import scores_with_interval
from gainly.core.evaluation.scored import Scored
from gainly.core.evaluation.subgroups import subgroups_of


def scores_with_diagnostics(scored: Scored) -> dict[str, object]:
    """The scores with their interval and, given a class of interest, the diagnostic table."""
    document = scores_with_interval(scored)
    if table := diagnostic_table(scored):
        document["diagnostic"] = table.as_dict()
        document["likelihood_ratios"] = {
            "positive": table.positive_likelihood_ratio.as_dict(),
            "negative": table.negative_likelihood_ratio.as_dict(),
        }
    return document


def scores_with_subgroups(test: Scored) -> dict[str, object]:
    """All of `scores_with_diagnostics`, and the figures of any subgroups."""
    subgroups = subgroups_of(test)
    return scores_with_diagnostics(test) | ({"subgroups": subgroups.as_dict()} if subgroups else {})
