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
from gainly.core.recipe.hand_choices import held_fixed
from gainly.core.recipe.parameters import SWEEPABLE, parameter_for
from gainly.core.recipe.schema import changed
from gainly.core.render import study_charts
from gainly.core.render.plotting import Chart
from gainly.core.support.errors import GainlyError

StudyKind = Literal["sweep", "learning", "suggestion", "sizes", "sequence"]
_KINDS = {
    "learning": (msg("Learning curves"), study_charts.learning_chart),
    "suggestion": (msg("Score against size"), study_charts.suggestion_chart),
    "sizes": (msg("Size against accuracy"), study_charts.sizes_chart),
    "sequence": (msg("Pruning sequence"), study_charts.sequence_chart),
}


@dataclass(frozen=True, eq=False)
class Finished:
    kind: StudyKind
    study: Study
    setup: Setup

    @property
    def _swept(self) -> Message:
        return parameter_for(self.study.points.columns[0], self.setup.recipe.tree).label

    @property
    def charts(self) -> Sequence[Chart]:
        return (
            study_charts.sweep_charts(self.study, self._swept)
            if self.kind == "sweep"
            else [_KINDS[self.kind][1](self.study)]
        )

    @property
    def recommended(self) -> int:
        return self.study.best if self.study.chosen is None else self.study.chosen

    def point_words(self, position: int) -> Message:
        point = self.study.points.iloc[position]
        settings = [
            msg("{parameter} {value}", parameter=parameter.label, value=float(point[key]))
            for key, parameter in SWEEPABLE.items()
            if pd.notna(point.get(key)) and not (key == "max_leaves" and "algorithm" in point)
        ]
        if round(point["leaves"]) > point.get("max_leaves", math.nan):
            settings = [msg("the fewest that the forced splits allow")]
        return msg(
            "{leaves} with {measure} {score} ({settings})",
            leaves=leaves_phrase(round(point["leaves"])),
            measure=self.study.metric.name,
            score=self.study.metric.write(point["test"]),
            settings=joined(
                [ALGORITHMS[point["algorithm"]].name] if "algorithm" in point else settings, msg(", ")
            ),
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

    def suits(self, current: Setup) -> bool:
        """Whether adopting a point would still give the tree that the study scored."""
        if (current.source, current.test) != (self.setup.source, self.setup.test):
            return False
        try:
            return all(
                changed(current.recipe, change) == changed(self.setup.recipe, change)
                for change in self.study.changes[:1] or [{}]
            )
        except GainlyError:
            return False

    def description(self, current: Setup) -> Message:
        scope = msg(
            "{title}. The test {measure} is on {rows}.",
            title=msg("Sweep of {parameter:q}", parameter=self._swept)
            if self.kind == "sweep"
            else _KINDS[self.kind][0],
            measure=self.study.metric.name,
            rows=self.study.source,
        )
        age = None if self.suits(current) else msg("It was run before your last changes.")
        return sentences(scope, held_fixed(self.setup.recipe.tree), age)
