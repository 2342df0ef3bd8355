"""What the histogram and the chips need, whether they edit a whole column or one node's split."""

from collections.abc import Sequence
from typing import Any

from gainly.core.explain.columns.histograms import Histogram
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.support.lazy import kept_with

CHIP_WORDS = {
    "find": msg("Find a value"),
    "all": msg("Pick all found"),
    "hint": msg("Drag a value onto another, or onto a group. Click values to move several at once."),
    "here": msg("Move here"),
    "more": msg("There are more: search for them."),
    "name": msg("Group name"),
    "rename": msg("Rename the group, or empty its name to ungroup it."),
    "loose": msg("Not grouped"),
    "new": msg("+ New group"),
}
_HISTOGRAM_WORDS = {
    "picture": msg("A histogram by class, with the edges of the bins"),
    "shares": msg("Shares"),
    "edge": msg("Edge. Arrows move it, and Delete removes it."),
}


def histogram_data_and_words(
    bars: Histogram, edges: Sequence[float], is_compact: bool
) -> tuple[dict[str, Any], dict[str, Message]]:
    """Describe a histogram and its edges for the bins component."""
    axis = bars.axis
    # Writing any number shows which text the unit puts before it and after it.
    unit_affixes = axis.notation.shown(5).split("5") if axis.notation.unit else ["", ""]
    data = {
        "bounds": axis.bounds.tolist(),
        "ticks": kept_with(axis, "ticks", axis.ticks),
        "counts": bars.counts.tolist(),
        "whole": axis.whole,
        "dates": getattr(axis.notation, "shows", None),
        "unit": unit_affixes,
        "logarithmic": axis.logarithmic,
        "hasBarPerValue": axis.has_bar_per_value,
        "edges": edges,
        "isCompact": is_compact,
    }
    hint = sentences(
        msg("Click to add an edge, and drag to move it."),
        msg("Both axes are logarithmic.") if axis.logarithmic else None,
    )
    return data, _HISTOGRAM_WORDS | {"hint": hint}
