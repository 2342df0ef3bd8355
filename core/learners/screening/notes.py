"""What a rule that catches cases is expected to do on unseen rows, and what its user must be told."""

from typing import NamedTuple

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.values.numbers import exact_percent

_FEW_CASES = 30


class Expected(NamedTuple):
    """A rule's figures on unseen rows, as estimated from the training rows alone."""

    sensitivity: float
    specificity: float


def expected_figures(fitted: TrainingResult) -> Expected | None:
    """Estimate how a rule will do on unseen rows. For a tree that is not to catch cases, give None."""
    label = fitted.model.caught_class
    if label is None or fitted.optimism is None:
        return None
    cuts = fitted.cuts(label)
    cut = int((cuts.rates < (fitted.model.flags_from or 0)).sum())
    if not cut:
        return Expected(sensitivity=1.0, specificity=0.0)
    missed = max(fitted.optimism.expected_misses(cuts.apparent[cut]), cuts.missed[cut])
    cleared = cuts.cleared[cut] - max(fitted.optimism.of_specificity, 0.0)
    return Expected(1 - float(missed), max(float(cleared), 0.0))


def flags_everyone_note(model: FittedModel) -> Message | None:
    """If a rule clears nobody, say why."""
    wanted = model.recipe.sensitivity
    if wanted is None or model.flags_from != 0:
        return None
    return msg(
        "As far as the training rows show, this tree can catch {share} of {label:q} "
        "only by flagging everyone, so it clears nobody.",
        share=exact_percent(wanted.at_least),
        label=model.shown_class(wanted.label),
    )


def unshaped_note(fitted: TrainingResult) -> Message | None:
    """If the wish to catch cases has not shaped the tree, say so."""
    if fitted.model.caught_class is None or fitted.learner.shapes_rules:
        return None
    algorithm = fitted.learner.algorithm
    if algorithm.rule_learner:
        return msg(
            "With a trend, the tree is grown as usual, and the sensitivity only chooses which leaves flag."
        )
    return msg(
        "{algorithm} grows its usual tree, and the sensitivity only chooses which leaves flag. "
        "Compact also chooses the splits for it.",
        algorithm=algorithm.name,
    )


def few_cases_note(fitted: TrainingResult) -> Message | None:
    """Warn if the training rows have too few cases to tell what share a rule will catch."""
    if fitted.optimism is None or fitted.optimism.n_cases >= _FEW_CASES or not fitted.model.flags_from:
        return None
    return plural(
        "The training rows are worth only {count} case, so the rule may fall far short of its target.",
        "The training rows are worth only {count} cases, so the rule may fall far short of its target.",
        round(fitted.optimism.n_cases),
    )


def rule_notes(fitted: TrainingResult) -> list[Message]:
    """Give all that the user of a rule must be told. For any other tree, give nothing."""
    notes = flags_everyone_note(fitted.model), unshaped_note(fitted), few_cases_note(fitted)
    return [note for note in notes if note]
