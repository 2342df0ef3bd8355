"""A study that has finished, with what it was run on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from gainly.core.evaluation.run import Setup
from gainly.core.evaluation.studies import Study
from gainly.core.i18n.messages import Message, joined, leaves_phrase, msg, sentences
from gainly.core.recipe.algorithms import ALGORITHMS
from gainly.core.recipe.hand_choices import refit_hand_choices_note
from gainly.core.recipe.parameters import SWEEPABLE, parameter_for
from gainly.core.recipe.schema import changed
from gainly.core.render import study_charts
from gainly.core.render.plotting import Chart
from gainly.core.support.errors import GainlyError
from gainly.core.values.numbers import exact_percent

StudyKind = Literal["sweep", "learning", "suggestion", "sizes", "sequence"]
# A sweep is not listed, since its title and charts depend on the parameter.
_TITLES_AND_CHARTS = {
    "learning": (msg("Learning curves"), study_charts.learning_chart),
    "suggestion": (msg("Score against size"), study_charts.suggestion_chart),
    "sizes": (msg("Size against accuracy"), study_charts.sizes_chart),
    "sequence": (msg("Pruning sequence"), study_charts.sequence_chart),
}


@dataclass(frozen=True, eq=False)
class FinishedStudy:
    """A finished study, with the setup that it was run on."""

    kind: StudyKind
    study: Study
    setup: Setup
    had_test_hidden: bool = False  # It then had only the training rows.

    @property
    def _swept_label(self) -> Message:
        """The label of the parameter that a sweep varies."""
        return parameter_for(self.study.points.columns[0], self.setup.recipe.tree).label

    @property
    def _title(self) -> Message:
        if self.kind == "sweep":
            return msg("Sweep of {parameter:q}", parameter=self._swept_label)
        title, _ = _TITLES_AND_CHARTS[self.kind]
        return title

    @property
    def charts(self) -> Sequence[Chart]:
        if self.kind == "sweep":
            return study_charts.sweep_charts(self.study, self._swept_label)
        _, draw_chart = _TITLES_AND_CHARTS[self.kind]
        return [draw_chart(self.study)]

    @property
    def recommended(self) -> int:
        """The position of the point to recommend: the study's own choice, or else the best."""
        return self.study.best if self.study.chosen is None else self.study.chosen

    def point_words(self, position: int) -> Message:
        """Describe one point of the study by its leaves, its test score and its settings."""
        point = self.study.points.iloc[position]
        if "algorithm" in point:
            settings = [ALGORITHMS[point["algorithm"]].name]
        elif round(point["leaves"]) > point.get("max_leaves", math.nan):
            settings = [msg("the fewest that the forced splits allow")]
        else:
            settings = [
                msg("{parameter} {value}", parameter=parameter.label, value=float(point[key]))
                for key, parameter in SWEEPABLE.items()
                if pd.notna(point.get(key))
            ]
        return msg(
            "{leaves} with {measure} {score} ({settings})",
            leaves=leaves_phrase(round(point["leaves"])),
            measure=self.study.metric.name,
            score=self.study.metric.write(point["test"]),
            settings=joined(settings, msg(", ")),
        )

    @property
    def recommendation(self) -> Message:
        why = (
            msg("It scores best.")
            if self.study.chosen is None
            else msg("It is the smallest tree within one standard error of the best.")
        )
        return sentences(
            msg("The star marks the recommendation: {point}.", point=self.point_words(self.recommended)), why
        )

    @property
    def may_show_test_rows(self) -> bool:
        """Whether its scores may come from the test rows. Only sweeps and learning curves can use them."""
        return self.kind in ("sweep", "learning") and not self.had_test_hidden

    def is_current_for(self, current: Setup) -> bool:
        """Whether adopting a point would still give the tree that the study scored."""
        if (current.source, current.test) != (self.setup.source, self.setup.test):
            return False
        try:
            return all(
                changed(current.unnamed.recipe, change) == changed(self.setup.unnamed.recipe, change)
                for change in self.study.changes[:1] or [{}]
            )
        except GainlyError:
            return False

    def description(self, current: Setup) -> Message:
        """Say what the study is, which rows it was scored on, and whether it is out of date."""
        scope = msg(
            "{title}. The test {measure} is on {rows}.",
            title=self._title,
            measure=self.study.metric.name,
            rows=self.study.source,
        )
        age = None if self.is_current_for(current) else msg("It was run before your last changes.")
        held = None
        if wanted := self.setup.recipe.sensitivity:
            held = msg(
                "Every tree is set to catch {share} of new cases.", share=exact_percent(wanted.at_least)
            )
        return sentences(scope, held, refit_hand_choices_note(self.setup.recipe.tree), age)
