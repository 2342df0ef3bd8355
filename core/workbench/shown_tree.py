"""The tree on screen with its scores. It is the table's own, or that of a model file."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from gainly.core.evaluation.checks.overlap import are_repeats
from gainly.core.evaluation.comparing import Pin
from gainly.core.evaluation.run import Run, score_file
from gainly.core.evaluation.scored import Scored
from gainly.core.explain.scores import headline
from gainly.core.export.predictions import Output, predictions
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.models.model_file import parse_model
from gainly.core.models.predicting import read_table_for
from gainly.core.reading.source import Source
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError, errors_naming_file


def scores_on(model: FittedModel, source: Source, cache: StageCache) -> Scored | None:
    """The model's scores on a file, or None if it has no labels or the row rules leave nothing to score."""
    with suppress(GainlyError):
        return score_file(model, source, cache).scored
    return None


def count_trained_rows(result: Run, training: Ints, scored: Scored, source: Source) -> int:
    """Count scored rows that were trained on: by position in the training file, or else by their cells."""
    read = result.recipe.read
    if source.digest == result.setup.source.digest and not (read.edits or read.skip_rows):
        return int(np.isin(scored.rows, training).sum())
    return int(are_repeats(result.table, training, scored.table, scored.rows).sum())


def check_predictable(model: FittedModel, source: Source, cache: StageCache) -> None:
    """Raise a GainlyError if the model cannot predict this file's rows."""
    predictions(model, *read_table_for(model, source, cache), Output())


@dataclass(frozen=True, eq=False)
class OpenedModel:
    """A model file that the visitor has opened, with any table that it was given."""

    name: str
    model: FittedModel
    table: Source | None = None  # to predict and, if it has labels, to score
    scored: Scored | None = None

    @property
    def nbytes(self) -> int:
        return self.model.tree.nbytes


def _parsed_model(file: Source) -> FittedModel:
    with errors_naming_file(file.name):
        return parse_model(file.content)


def opened_model(file: Source, table: Source | None, *, cache: StageCache) -> OpenedModel:
    """Parse a model file and, given a table, check that it can predict the rows and score it on them."""
    model = cache.run(_parsed_model, file)
    if table:
        check_predictable(model, table, cache)
    return OpenedModel(file.name, model, table, scores_on(model, table, cache) if table else None)


@dataclass(frozen=True, eq=False)
class ShownTree:
    """The tree on screen with its scores, whether it comes from the open table or from a model file."""

    model: FittedModel
    scores: dict[str, Scored]  # under "test", "validation" and "training", as far as there are any
    run: Run | None = None  # A model file comes without its training rows.
    earlier: "ShownTree | None" = None  # before the last change
    stage: Message | None = None  # Under Step by step, it says how far the tree has grown.

    @classmethod
    def of_run(cls, result: Run, previous: Pin | None) -> "ShownTree":
        earlier = cls(previous.model, _scores_by_rows(previous)) if previous else None
        return cls(result.model, _scores_by_rows(result), result, earlier)

    @classmethod
    def of_file(cls, opened: OpenedModel) -> "ShownTree":
        return cls(opened.model, {"test": opened.scored} if opened.scored else {})

    @property
    def fit(self) -> TrainingResult | None:
        return self.run.fit if self.run else None

    @property
    def scored(self) -> Scored | None:
        """The fairest scores that there are: on test, else validation, else training rows. Or None."""
        return next(iter(self.scores.values()), None)

    @property
    def summary(self) -> Message:
        if self.scored:
            is_unseen = self.scored is not self.scores.get("training")
            is_tuned_on_test = bool(self.run and self.run.is_tuned_on_test)
            return sentences(self.stage, headline(self.model, self.scored, is_unseen, is_tuned_on_test))
        return msg(
            "This model predicts {target:q}. To score it, give it a table with that column.",
            target=self.model.target.name,
        )


def _scores_by_rows(result: Run | Pin) -> dict[str, Scored]:
    scores = {"test": result.test, "validation": result.validation, "training": result.train}
    return {key: scored for key, scored in scores.items() if scored}
