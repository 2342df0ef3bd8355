"""Say that a tree overfits."""

from gainly.core.evaluation.overfitting import Overfitting
from gainly.core.evaluation.run import Run
from gainly.core.i18n.messages import Message, msg


def about_overfitting(result: Run, gap: Overfitting) -> Message:
    """Name the gap. Unless the test rows were dealt at random, they may also be another kind of rows."""
    figures = {
        "measure": gap.metric.name,
        "training": gap.metric.write(gap.training),
        "test": gap.metric.write(gap.test),
    }
    if result.setup.test is None and result.recipe.evaluate.deals_at_random:
        return msg(
            "This is overfitting: its {measure} is {training} on the rows it learned from, but {test} on new "
            "ones.",
            **figures,
        )
    return msg(
        "Its {measure} is {training} on the training rows, but {test} on the test rows. That is overfitting, "
        "unless those rows are of another kind.",
        **figures,
    )
