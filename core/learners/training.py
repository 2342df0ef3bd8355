"""From a table's training rows to a pruned tree, redoing only what the stage cache does not hold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gainly.core.i18n.messages import Message, msg, plural
from gainly.core.learners.ensembles.cells import unbinned
from gainly.core.learners.forcing import LostChoice, topmost
from gainly.core.learners.grow import GrownTree
from gainly.core.learners.learner import Learner
from gainly.core.learners.screening.binned_target import catching_own_bin, with_fixed_target_bins
from gainly.core.learners.screening.cuts import Aim, Cuts, node_shares
from gainly.core.learners.screening.optimism import USUAL_RATIO, Optimism, measured_optimism
from gainly.core.learners.shapes import about_unknown_values
from gainly.core.learners.trends.learner import learner_for
from gainly.core.models.extents import learn_extents
from gainly.core.models.fitted import FittedModel
from gainly.core.models.number_columns import learn_number_columns
from gainly.core.models.routes import with_rows_counted
from gainly.core.models.targets import target_for_predicting
from gainly.core.models.tasks import model_class
from gainly.core.models.tree import Tree
from gainly.core.preparing.encode import Dataset, EncodedTarget, encode, encode_target, with_units
from gainly.core.preparing.filters import marked_if_filtered
from gainly.core.preparing.rows import feature_names, unnamed_row_labels
from gainly.core.preparing.sampling import group_codes, hold_out, row_groups
from gainly.core.preparing.specs import (
    FeatureSpec,
    column_type,
    feature_spec,
    feature_specs,
    learned_recipe,
    source_features,
)
from gainly.core.preparing.weights import row_counts, row_weights
from gainly.core.reading.table import Table
from gainly.core.recipe.parameters import Forced, in_force, validation_of
from gainly.core.recipe.schema import Recipe, changed, without_row_edits
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Ints
from gainly.core.support.cache import NO_CACHE, StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.support.lazy import cached_property
from gainly.core.support.progress import Progress, silently

# How many warnings of each kind are written out. The rest are only counted.
_BIN_NOTES_SHOWN = 3
_LOST_SHOWN = 50


@dataclass(frozen=True, eq=False)
class TrainingResult:
    """A fitted model, with the data and the intermediate trees that are needed to explain it."""

    recipe: Recipe
    model: FittedModel
    dataset: Dataset
    growing: Ints  # the dataset's rows that the tree was grown on
    validation: Ints  # the dataset's other rows, which pruning is judged by
    grown: GrownTree
    pruned_tree: Tree  # the final tree, with the pruned branches still attached
    learner: Learner
    lost: tuple[LostChoice, ...]  # the choices by hand that no longer apply
    optimism: Optimism | None = None  # of the training rows, if the tree is to catch cases

    def cuts(self, label: int) -> Cuts:
        """List the rules that the tree offers for catching the class at `label`."""
        unweighted = self.with_pruned_branches.unweighted_statistics
        return Cuts.of(node_shares(self.pruned_tree, unweighted, label, self.grown.apparent_cases))

    @property
    def lost_choices(self) -> list[Forced]:
        return [lost.choice for lost in self.lost]

    @property
    def is_pruned_by_hand(self) -> bool:
        return bool(np.any(self.model.tree.stop == StopReason.DID_NOT_HOLD))

    @cached_property
    def grown_model(self) -> FittedModel:
        """The model with its tree as it was grown, before any pruning."""
        tree = replace(self.grown.tree, target=self.model.tree.target)
        if self.recipe.weight is not None:
            tree = with_rows_counted(tree, self.dataset.data.codes, self.growing)
        return replace(self.model, tree=tree)

    @cached_property
    def with_pruned_branches(self) -> FittedModel:
        """The model with the branches that pruning removed still attached, so that they can be shown."""
        return replace(self.model, tree=self.pruned_tree)

    @cached_property
    def row_colour_numbers(self) -> Ints:
        """Each training row's colour, as a position among the model's `colour_feature` values."""
        return self.model.colour_positions(self.dataset.outcomes.values)

    @property
    def rows_phrase(self) -> Message:
        """A phrase such as "120 training rows", which says so if they include validation rows.

        Bins, fills and the columns' gains count the validation rows too.
        """
        rows = plural("{count} training row", "{count} training rows", len(self.dataset.rows))
        rows = marked_if_filtered(rows, self.recipe)
        return msg("{rows} (validation rows included)", rows=rows) if len(self.validation) else rows

    @property
    def validation_weight(self) -> float:
        return float(self.dataset.outcomes.row_weights[self.validation].sum())

    @property
    def warnings(self) -> list[Message]:
        """The ways in which training departed from what the recipe asks for."""
        notes = self._bin_warnings() + self._validation_warnings()
        most = in_force(self.recipe.tree).max_leaves or math.inf
        if self.model.tree.n_leaves > most:
            notes.append(msg("The forced splits need more leaves than the maximum of {most}.", most=most))
        return notes + self._forced_group_warnings() + self._lost_choice_warnings()

    def _bin_warnings(self) -> list[Message]:
        notes = [feature.note for feature in (*self.dataset.features, self.dataset.target) if feature.note]
        if len(notes) > _BIN_NOTES_SHOWN:
            notes[_BIN_NOTES_SHOWN:] = [
                plural(
                    "The bins of {count} more column also differ from what was asked for.",
                    "The bins of {count} more columns also differ from what was asked for.",
                    len(notes) - _BIN_NOTES_SHOWN,
                )
            ]
        return notes

    def _validation_warnings(self) -> list[Message]:
        validation = validation_of(self.recipe.tree)
        if not validation:
            return []
        notes = []
        if not len(self.validation):
            notes.append(msg("There are no validation rows to prune by. Raise their share, or pick some."))
        if validation.rows:
            absent = np.setdiff1d(validation.rows, self.dataset.rows + 1).tolist()  # Users count rows from 1.
            if absent:
                notes.append(
                    msg(
                        "These validation rows are not training rows, so they are not used: {rows:d}.",
                        rows=absent,
                    )
                )
        return notes

    def _forced_group_warnings(self) -> list[Message]:
        lost = self.lost_choices
        grouping = [choice for choice in self.recipe.tree.forced if choice.groups and choice not in lost]
        notes = [about_unknown_values(self.dataset, choice) for choice in grouping]
        return [note for note in notes if note]

    def _lost_choice_warnings(self) -> list[Message]:
        lost = topmost(self.lost)
        notes = [one.message for one in lost[:_LOST_SHOWN]]
        if len(lost) > _LOST_SHOWN:
            notes.append(
                plural(
                    "{count} more forced choice no longer applies.",
                    "{count} more forced choices no longer apply.",
                    len(lost) - _LOST_SHOWN,
                )
            )
        return notes


def _growing_and_validation_rows(table: Table, dataset: Dataset, recipe: Recipe) -> tuple[Ints, Ints]:
    """Divide the dataset's rows into those to grow on, sorted by class, and those to validate on."""
    classes = dataset.data.classes
    validation = validation_of(recipe.tree)
    if not validation:
        return dataset.outcomes.by_class, np.empty(0, np.int64)
    is_validation = np.zeros(len(classes), bool)
    if validation.rows is not None:
        is_validation = np.isin(dataset.rows + 1, validation.rows)
    else:
        random = np.random.RandomState(validation.seed)
        groups = row_groups(table, recipe, dataset.rows)
        _, held_out = hold_out(classes, validation.share, random, groups)
        is_validation[held_out] = True
    if is_validation.all():
        raise GainlyError(msg("Every training row is a validation row. Leave some to grow the tree on."))
    by_class = dataset.outcomes.by_class
    return by_class[~is_validation[by_class]], np.flatnonzero(is_validation)


def _columns_with_missing_values(dataset: Dataset, tree: Tree, choices: Sequence[Forced]) -> frozenset[str]:
    """Name the columns with a branch for missing values, if training has some or a choice placed them."""
    placed_by_hand = {choice.column for choice in choices if choice.missing is not None}
    codes = dataset.data.codes
    columns = np.unique(tree.column[(tree.missing >= 0) & (tree.branches > 0)])
    return frozenset(
        dataset.features[column].name
        for column in columns
        if codes.of(column).max() == codes.n_values[column] or dataset.features[column].name in placed_by_hand
    )


def _encoded_target(
    table: Table, rows: Ints, recipe: Recipe, specs: Sequence[FeatureSpec], cache: StageCache
) -> EncodedTarget:
    """Encode the target of some rows, with their weights and groups. `specs` are those of the features."""
    target_spec = feature_spec(recipe, table, recipe.target)
    weights = row_weights(table, recipe, rows)
    is_monotone = any(feature.spec.bins and feature.spec.bins.monotone for feature in specs)
    encoded_target = cache.run(
        encode_target,
        target_spec,
        table.columns[recipe.target],
        rows,
        weights,
        recipe.class_weights,
        recipe.named_class if is_monotone else None,
    )
    groups = group_codes(table, recipe, [feature.name for feature in specs], rows)
    counts = row_counts(table, recipe, rows)
    if groups is not None or counts is not None:
        are_subjects = recipe.evaluate.group_by is not None
        encoded_target = cache.run(with_units, encoded_target, groups, are_subjects, counts)
    return encoded_target


def _fit_tree(
    table: Table, rows: Ints, recipe: Recipe, aim: Aim | None, cache: StageCache, progress: Progress
) -> TrainingResult:
    """Learn a tree. With an `aim`, it may be shaped to catch cases, but its leaves do not flag yet."""
    target_spec = feature_spec(recipe, table, recipe.target)
    specs = feature_specs(recipe, table, feature_names(table, recipe))
    encoded_target = _encoded_target(table, rows, recipe, specs, cache)
    if aim and encoded_target.feature.position_of(aim.label) is None:
        aim = None  # These rows have no case.
    dataset = cache.run(encode, table, rows, encoded_target, specs, cache=cache, progress=progress)
    growing, validation = _growing_and_validation_rows(table, dataset, recipe)
    deciding = target_for_predicting(recipe, dataset.target)

    def without_bins() -> Dataset:
        return cache.run(
            encode, table, rows, encoded_target, list(map(unbinned, specs)), cache=cache, progress=progress
        )

    learner = learner_for(recipe, specs, aim)
    grown, pruned = learner.fit(dataset, growing, validation, deciding, without_bins, cache, progress)
    if recipe.weight is not None:
        pruned = with_rows_counted(pruned, dataset.data.codes, growing)

    feature_types = {feature.name: feature.type_key for feature in specs}
    types = {name: feature_types.get(name) or column_type(recipe, table, name).key for name in table.columns}
    model_recipe = learned_recipe(recipe, [*specs, target_spec], [*dataset.features, dataset.target], table)
    model_recipe = without_row_edits(model_recipe)
    if labels := unnamed_row_labels(table, recipe):
        model_recipe = changed(model_recipe, {("drop",): [*recipe.drop, *labels]})
    if encoded_target.outcomes.factors is not None:
        factors = dict(zip(dataset.target.values, encoded_target.outcomes.factors.tolist(), strict=True))
        model_recipe = changed(model_recipe, {("class_weights",): factors})
    tree = pruned.without_pruned()
    sources = source_features(recipe, table)
    model = model_class(recipe)(
        model_recipe,
        types,
        dataset.target,
        dataset.features,
        tree,
        _columns_with_missing_values(dataset, tree, recipe.tree.forced),
        sources,
        number_columns=learn_number_columns(table, dataset.features, sources, tree),
        extents=learn_extents(table, dataset.features, tree),
    )
    return TrainingResult(recipe, model, dataset, growing, validation, grown, pruned, learner, grown.lost)


def with_leaves_flagged(fitted: TrainingResult) -> TrainingResult:
    """If the tree is to catch cases, flag the fewest leaves that are expected to catch enough unseen ones."""
    wanted = fitted.recipe.sensitivity
    label = fitted.model.positive
    if wanted is None or label is None or fitted.optimism is None:
        return fitted
    cuts = fitted.cuts(label)
    cut = cuts.best_for(fitted.optimism.aim(wanted.label, 1 - wanted.at_least))
    target = target_for_predicting(fitted.recipe, fitted.model.target, cuts.threshold(cut))
    model = replace(fitted.model, tree=replace(fitted.model.tree, target=target))
    return replace(fitted, model=model, pruned_tree=replace(fitted.pruned_tree, target=target))


def fit(
    table: Table, rows: Ints, recipe: Recipe, cache: StageCache = NO_CACHE, progress: Progress = silently
) -> TrainingResult:
    """Learn a model from the table's `rows`, which are ascending and have passed the row rules.

    Splits that were pruned by hand stay in this tree. `pruned_by_hand` removes them.
    """
    if recipe.sensitivity is None:
        return _fit_tree(table, rows, recipe, None, cache, progress)
    specs = feature_specs(recipe, table, feature_names(table, recipe))
    target = _encoded_target(table, rows, recipe, specs, cache)
    recipe = catching_own_bin(recipe, target.feature)
    wanted = recipe.sensitivity
    assert wanted
    label = target.feature.position_of(wanted.label)
    if label is None:  # A fold may lack the class. A table that does is refused by `check_class_names`.
        return _fit_tree(table, rows, recipe, None, cache, progress)
    most_missed = 1 - wanted.at_least
    first_aim = Aim(wanted.label, most_missed, most_missed / USUAL_RATIO)
    for_trials = with_fixed_target_bins(recipe, target.feature)

    def fit_rule(some_rows: Ints) -> tuple[FittedModel, Cuts] | None:
        trial = _fit_tree(table, some_rows, for_trials, first_aim, cache, progress)
        position = trial.model.target.position_of(wanted.label)
        return None if position is None else (trial.model, trial.cuts(position))

    is_shaped = learner_for(recipe, specs, first_aim).shapes_rules
    optimism = measured_optimism(table, rows, target, label, most_missed, fit_rule, is_shaped)
    fitted = _fit_tree(table, rows, recipe, optimism.aim(wanted.label, most_missed), cache, progress)
    return with_leaves_flagged(replace(fitted, optimism=optimism))
