"""Every claim that a built-in lesson makes, checked on the step that makes it."""

import numpy as np
import pytest
from helpers import candidates

from gainly.core.evaluation import diagnostics
from gainly.core.evaluation.assessing.stability import stability
from gainly.core.evaluation.assessing.yardsticks import both_yardsticks
from gainly.core.evaluation.intervals import paired_t
from gainly.core.evaluation.overfitting import overfitting
from gainly.core.evaluation.run import run
from gainly.core.evaluation.trials import Workers
from gainly.core.explain.working.node import explain_node
from gainly.core.recipe.parameters import in_force
from gainly.core.recipe.schema import changed
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.render.trust_charts import vote_map
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import silently
from gainly.core.workbench.classroom.course import all_lessons
from gainly.core.workbench.classroom.lessons import step_setup

CACHE = StageCache(10**8)
CHECKED = {"overfitting": 4, "many-values": 2, "bins": 3, "many-trees": 3, "rare-class": 3, "chaid": 3}


def steps(key):
    return [run(step_setup(key, number), CACHE) for number in range(CHECKED[key])]


def test_every_step_of_every_lesson_is_checked_here():
    assert {key: len(lesson.steps) for key, lesson in all_lessons().items()} == CHECKED


def test_overfitting():
    full, stump, pruned, tested = steps("overfitting")
    stops = {StopReason(stop) for stop in full.model.tree.stop if stop}
    assert stops <= {StopReason.PURE, StopReason.NO_CANDIDATE, StopReason.NO_GAIN, StopReason.TOO_FEW_ROWS}
    assert full.train.accuracy > 0.95 > 0.8 > full.validation.accuracy
    assert overfitting(full)
    assert stump.model.tree.n_leaves == 2
    assert stump.train.accuracy < full.train.accuracy - 0.15
    assert 0 < stump.validation.accuracy - full.validation.accuracy < 0.03
    assert pruned.validation.accuracy > max(stump.validation.accuracy, full.validation.accuracy) + 0.03
    n_removed = full.model.tree.n_leaves - pruned.model.tree.n_leaves
    assert pruned.train.correct > full.train.correct - n_removed  # Each saved less than one error.
    assert set(tested.test.rows).isdisjoint([*tested.train.rows, *tested.validation.rows])
    assert [step.hides_test for step in all_lessons()["overfitting"].steps] == [True, True, True, False]


def test_many_values():
    by_gain, by_ratio = steps("many-values")
    tree = by_gain.model.tree
    assert (by_gain.model.split(0).feature.name, tree.weight[tree.children(0)].tolist()) == ("编号", [1] * 17)
    scores = candidates(by_ratio)
    assert [scores[key].idxmax() for key in ("gain", "split information")] == ["编号", "编号"]
    assert (scores["gain ratio"].idxmax(), by_ratio.model.split(0).feature.name) == ("纹理", "纹理")
    held_out = by_gain.setup.with_recipe(changed(by_gain.recipe, {("evaluate",): {"method": "holdout"}}))
    assert len(set(run(held_out).test.predicted)) == 1  # It says the same of every new melon.


def test_bins():
    free, wide, best = steps("bins")
    assert [feature.name for feature in free.model.features] == ["capitalGain"]
    assert free.model.features[0].has_thresholds
    gains = wide.table.columns["capitalGain"]
    assert np.mean(gains <= wide.model.features[0].edges[0]) > 0.99
    assert [len(step.model.features[0].edges) for step in (wide, best)] == [2, 2]
    assert wide.test.accuracy + 0.03 < best.test.accuracy == pytest.approx(free.test.accuracy, abs=0.005)


def test_many_trees():
    result, *others = steps("many-trees")
    assert [other.setup for other in others] == [result.setup] * 2
    resampled = stability(result, Workers())
    assert (len(resampled.others), max(resampled.roots.values()) < 0.7) == (100, True)
    column = all_lessons()["many-trees"].steps[0].view.choices["cuts of"]
    cuts = resampled.cuts_of(column)
    assert (column, len(set(cuts)) > 200) == ("pounds", True)
    assert np.ptp(cuts) > 0.8 * np.ptp(result.table.columns[column])
    votes = np.array(vote_map(resampled, result).data[0].z)
    assert np.abs(np.diff(votes)).mean() < 0.02 * np.ptp(votes)
    assert len(np.unique(votes)) > 200  # No single tree has so many leaves.
    one, ten, hundred = resampled.score_by_votes[[0, 9, 99]]
    assert 0.9 * one > ten > hundred
    for yardstick in both_yardsticks(result, silently).values():
        advantage, p_value, _ = paired_t(yardstick.scored(result), result.test, result.recipe)
        assert (advantage > 0, p_value < 0.05) == (True, True)


@pytest.mark.long
def test_many_trees_beat_one_whichever_cars_are_held_out():
    setup = step_setup("many-trees", 2)
    for seed in range(1, 9):
        result = run(setup.with_recipe(changed(setup.recipe, {("evaluate", "seed"): seed})))
        for yardstick in both_yardsticks(result, silently).values():
            assert yardstick.scored(result).score < result.test.score


def test_rare_class():
    leaf, balanced, ranking = steps("rare-class")
    rare = leaf.model.positive
    assert (leaf.model.tree.n_leaves, leaf.test.accuracy > 0.97) == (1, True)
    assert diagnostics.rates(leaf.test, rare).recall == 0
    assert np.ptp(balanced.model.tree.statistics[0]) == pytest.approx(0, abs=1e-6)
    assert balanced.test.accuracy < 0.75 < diagnostics.rates(balanced.test, rare).recall
    assert (ranking.recipe.evaluate.metric, ranking.test.score > 0.7) == ("auc", True)
    assert leaf.test.by_name()["auc"]() == pytest.approx(0.5)


def groups_at(model, node):
    split = model.split(node)
    return [list(split.labels(branch)) for branch in range(len(split))]


def test_chaid():
    first, _, deeper = steps("chaid")
    working = explain_node(first.fit, first.model, 0)
    tests = next(part for part in working.own_working("tests") if hasattr(part, "columns")).set_index(
        "column"
    )
    p_values = tests["adjusted p"].astype(float).sort_values()
    assert (p_values.index[0], p_values.iloc[0] < 1e-20 * p_values.iloc[1]) == ("politics", True)
    assert set(tests.index) == {feature.name for feature in first.model.features}
    assert groups_at(first.model, 0) == [
        ["extremely liberal", "liberal", "slightly liberal"],
        ["moderate"],
        ["slightly conservative"],
        ["conservative", "extremely conservative"],
    ]
    assert [in_force(step.recipe.tree).min_leaf for step in (first, deeper)] == [50, 20]
    assert first.model.tree.n_leaves == 4
    moderates = deeper.model.node_at(all_lessons()["chaid"].steps[2].view.node)
    assert moderates == deeper.model.tree.children(0)[1]
    assert groups_at(deeper.model, moderates)[0] == ["under $15,000"]
    assert str(tests.at["income", "groups"]).startswith("under $15,000 or $15,000 to $24,999;")
