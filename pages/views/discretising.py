"""The button that discretises every number."""

from gainly.core.evaluation.run import Run
from gainly.core.i18n.messages import msg, plural
from gainly.core.workbench.edits.discretising import N_BINS, discretising, numbers_without_bins
from gainly.pages.controls.widgets import recipe_button
from gainly.pages.server.session import workspace


def offer_to_discretise(key: str, result: Run) -> None:
    """Draw the button, unless every number has bins already."""
    if names := numbers_without_bins(result):
        label = plural("Discretise the number", "Discretise all {count} numbers", len(names))
        about = msg(
            "Cut each number that has no bins into up to {count} bins, with about as many training rows in "
            "each. You can then change any column's bins.",
            count=N_BINS,
        )
        recipe_button(key, label, lambda: discretising(result, workspace().recipe), help=about)
