"""Edits of a number column's edges and bins."""

from collections.abc import Iterable

from gainly.core.i18n.messages import msg
from gainly.core.preparing.binning import SUPERVISED_BINS, bin_labels
from gainly.core.reading.column_types import CATEGORY
from gainly.core.recipe.fields import Changes
from gainly.core.support import limits
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.edits.types import can_be_unbinned, retyping

BIN_METHODS = {
    "equal_width": msg("Equal width"),
    "equal_frequency": msg("Equal frequency"),
    "mdl": msg("As many as pay off (MDL)"),
    "best": msg("Best: the highest gain"),
}
USUAL_LEAST_SHARE = 0.05  # of the rows in each bin, with which the method "best" starts


def with_edges(editor: ColumnEditor, edges: Iterable[float]) -> Changes:
    """The changes that give a column exactly these edges. Without any, it is no longer binned.

    If just one edge has moved, the choices forced below the bins follow them to their new labels.
    """
    old = editor.edges
    new = tuple(sorted(set(edges)))
    limits.BINS.check(len(new) + 1)
    if not new and editor.is_target and editor.feature.has_thresholds:
        return {}
    if not new and editor.is_target:
        if not can_be_unbinned(editor):
            raise GainlyError(msg("The target has too many different numbers to do without an edge."))
        return retyping(editor, CATEGORY)
    is_move = len(old) == len(new) and sum(a != b for a, b in zip(old, new, strict=True)) == 1
    notation = editor.feature.notation
    labels = {}
    if is_move:
        labels = dict(zip(bin_labels(old, notation), bin_labels(new, notation), strict=True))
    stored_edges = [notation.stored(edge) for edge in new]
    return editor.with_keys(edges=stored_edges or None, bins=None) | editor.relabelling(labels)


def with_bins(editor: ColumnEditor, method: str, count: int) -> Changes:
    """The changes that bin a column by this method. The best bins start with the usual minimum share."""
    bins = editor.spec.bins
    if bins is None:
        kept = {}
    elif bins.method == method:
        kept = bins.as_dict()
    else:
        kept = bins.only("digits").as_dict()
    usual = {"min_share": USUAL_LEAST_SHARE} if method == "best" and "method" not in kept else {}
    return editor.with_keys(edges=None, bins=kept | usual | {"method": method, "count": count})


def constraining_bins(editor: ColumnEditor, **keys: object) -> Changes:
    """The changes that set keys of a column's `bins`, if it has any. None, 0 or False unsets a key."""
    bins = editor.spec.bins
    if not bins:
        return {}
    given = bins.as_dict() | keys
    return editor.with_keys(bins={key: value for key, value in given.items() if value})


def bin_methods(editor: ColumnEditor) -> list[str]:
    """The methods of binning to offer. Those that look at the target cannot bin the target itself."""
    return [method for method in BIN_METHODS if not (editor.is_target and method in SUPERVISED_BINS)]


def moving_edges(editor: ColumnEditor, added: Iterable[float], removed: Iterable[float]) -> Changes:
    """Add some edges and remove others. The rest stay."""
    return with_edges(editor, {*editor.edges}.difference(removed).union(added))
