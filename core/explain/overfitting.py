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
        return msg("It overfits: {measure} is {training} in training, but {test} on new rows.", **figures)
    return msg(
        "It overfits, or the test rows differ: {measure} is {training} in training, but {test} on them.",
        **figures,
    )
