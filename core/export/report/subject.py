"""All that a report is about."""

from collections.abc import Sequence
from dataclasses import dataclass

from gainly.core.evaluation.assessing.assessment import Assessment
from gainly.core.evaluation.comparing import Pin
from gainly.core.evaluation.run import Run, training_scores
from gainly.core.evaluation.scored import Scored
from gainly.core.explain.segment_table import SegmentTable, segment_table
from gainly.core.export.pictures import USUAL, PictureOptions
from gainly.core.i18n.messages import Message
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.render.plotting import Chart
from gainly.core.support.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Subject:
    """A run, with whatever else was done to it. The scores are always the run's."""

    run: Run
    refit: TrainingResult | None = None  # If it is given, the report shows this tree in place of the run's.
    assessment: Assessment | None = None
    pins: Sequence[Pin] = ()
    compared: Sequence[Pin] | None = None  # the pins to test against one another; by default all
    studies: Sequence[tuple[Message, Chart]] = ()
    has_tried_other_trees: bool = False  # Edits or a study have compared trees by their test scores.
    picture: PictureOptions = USUAL
    has_appendix: bool = True

    @property
    def fit(self) -> TrainingResult:
        return self.refit or self.run.fit

    @property
    def model(self) -> FittedModel:
        return self.fit.model

    @property
    def has_compared_on_test_rows(self) -> bool:
        """Whether other trees were scored on the run's test rows, which may then have guided the choice."""
        own = Pin.of("", self.run)
        others = (pin for pin in self.pins if pin.test and pin.setup.unnamed != own.setup.unnamed)
        return self.has_tried_other_trees or any(pin.tested_file == own.tested_file for pin in others)

    @cached_property
    def training(self) -> Scored:
        """The rows that the shown tree was grown on."""
        return training_scores(self.refit, self.run.table) if self.refit else self.run.train

    @cached_property
    def segments(self) -> SegmentTable:
        return segment_table(self.model, self.training, self.run.test)
