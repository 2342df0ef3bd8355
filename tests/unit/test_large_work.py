"""Work near the limits holds no more memory and takes no more steps than it must. Nothing here is timed."""

import gc
import subprocess
import sys
import threading
import weakref
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import trained
from public import DATA, gainly, saved_nodes

from gainly.core import Recipe, train
from gainly.core.evaluation.assessing import effort
from gainly.core.evaluation.assessing.stability import stability
from gainly.core.evaluation.assessing.yardsticks import both_yardsticks
from gainly.core.evaluation.run import Setup, run
from gainly.core.evaluation.trials import Workers, results_of
from gainly.core.explain.trust.stability import about_stability
from gainly.core.explain.trust.yardsticks import about_yardsticks
from gainly.core.host.cores import in_turns
from gainly.core.i18n.languages import speaking
from gainly.core.i18n.messages import msg
from gainly.core.preparing.ranks import ranked
from gainly.core.reading.source import Source
from gainly.core.render.palette import colours_of
from gainly.core.server.memory import MemoryBudget
from gainly.core.support.cache import NO_CACHE
from gainly.core.support.progress import repeating_at_checkpoints
from gainly.core.teaching.exercises import Exercise, generate_exercise
from gainly.core.teaching.table_digests import table_digest, table_with_digest
from gainly.core.workbench.background import Worker
from gainly.core.workbench.opening.uploads import open_table
from gainly.core.workbench.saving.links import workspace_for_link


def file_of(name, n_rows, width=1):
    return Source(f"{name}.csv", f"{name},y\n".encode() + (b"a" * width + b",p\nb,q\n") * (n_rows // 2))


def upload(workspace, file):
    open_table(workspace, file)
    workspace.apply_pending()
    workspace.set_files_aside()


def test_earlier_files_wait_on_the_disk_and_undo_reads_them_again():
    workspace = workspace_for_link(NO_CACHE, {"sample": "weather"})
    for name, n_rows in (("first", 40), ("second", 42), ("third", 44)):
        upload(workspace, file_of(name, n_rows, width=110_000))
    uploads = [file for file in workspace.state.files if not file.is_bundled]
    assert [(file.size > 2_000_000, file.bytes_in_memory) for file in uploads] == [(True, 0)] * 3
    for expected in (("second.csv", 42), ("first.csv", 40)):
        workspace.undo()
        workspace.apply_pending()
        assert (workspace.run.sheet.name, workspace.run.table.n_rows) == expected


def test_a_file_stays_in_memory_if_the_disk_refuses_it(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    file = Source("large.csv", content := b"a,b\n" * 600_000)
    file.set_aside()
    assert (file.bytes_in_memory, file.content) == (len(content), content)


def test_work_that_waits_behind_the_page_keeps_no_earlier_table():
    workspace = workspace_for_link(NO_CACHE, {"sample": "weather"})
    upload(workspace, file_of("first", 10))
    first_sheet = weakref.ref(workspace.run.sheet)
    slow_worker = Worker(lambda: None, quiet_seconds=600)
    workspace.pages.results.yardsticks.ask(
        "basis", slow_worker, lambda _, run=workspace.run: run, lambda: True
    )
    upload(workspace, file_of("second", 10))
    gc.collect()
    assert first_sheet() is None


def test_a_visitors_own_results_make_room_for_their_next_upload():
    uploader, neighbour = (workspace_for_link(NO_CACHE, {"sample": key}) for key in ("titanic", "weather"))
    held = sum(size for visitor in (uploader, neighbour) for _, size in visitor.holdings())
    budget = MemoryBudget(held)
    budget.visit(neighbour, has_grown=False)
    budget.admit(uploader, Source.at(DATA / "loan.csv"))
    assert (uploader.is_released, neighbour.is_released) == (True, False)


def test_a_cancelled_study_stops_the_trees_that_are_under_way():
    has_begun = threading.Event()
    has_stopped = threading.Event()

    def endless(split, recipes, progress):
        try:
            while not has_stopped.wait(0.01):
                has_begun.set()
                progress(0, msg("Starting"))
        finally:
            has_stopped.set()

    def cancel_once_begun(*_):
        if has_begun.is_set():
            raise InterruptedError

    try:
        with pytest.raises(InterruptedError), repeating_at_checkpoints(cancel_once_begun) as progress:
            progress(0, msg("Starting"))
            next(results_of(endless, [(None, None)], Workers()))
        assert has_stopped.wait(30)
    finally:
        has_stopped.set()


@pytest.mark.parametrize("kind", effort.EFFORTS)
def test_a_yardstick_is_whole_on_a_usual_table_and_cut_down_on_a_hard_one(kind):
    size, most_rows = effort.EFFORTS[kind](20_000, 10, 2, 1)
    assert (size, most_rows >= 20_000) == ({"forest": 200, "boosting": 300}[kind], True)
    for shape in ((20_000, 10, 100, 1), (20_000, 2_000, 2, 10), (1_000_000, 50, 2, 1)):
        cut_down = effort.EFFORTS[kind](*shape)
        assert cut_down.size < size
        assert cut_down.most_rows <= 100_000


def test_a_yardstick_that_was_cut_down_says_so_and_still_learns(monkeypatch):
    result = trained(
        DATA / "titanic-train.csv", target="Survived", drop=["Name"], evaluate={"method": "holdout"}
    )
    whole = both_yardsticks(result)
    monkeypatch.setattr(effort, "_FOREST_WORK", 1)
    monkeypatch.setattr(effort, "_BOOSTING_WORK", 1)
    cut_down = both_yardsticks(result)
    assert "To save time" not in str(about_yardsticks(result, whole, NO_CACHE))
    said = str(about_yardsticks(result, cut_down, NO_CACHE))
    assert "the forest has 50 trees, and not 200. The forest learned from a sample of 300 rows." in said
    assert "boosting has 40 rounds, and not 300. Boosting learned from a sample of 300 rows." in said
    monkeypatch.setattr(effort, "_FEWEST_ROWS", 1_000)
    for kind, on_all_rows in both_yardsticks(result).items():
        assert on_all_rows.scored(result).score > whole[kind].scored(result).score - 0.03


@pytest.mark.filterwarnings("ignore:.*gives the target away")
def test_a_tree_that_keeps_a_trend_splits_by_its_own_criterion():
    """The free root is on x, against its trend. Of the rest, Gini prefers `even` and entropy `pure`."""
    y = np.repeat([1, 0], 400)
    even = np.repeat([1, 0, 1, 0], [320, 80, 80, 320])
    pure = np.repeat([1, 0], [200, 600])
    table = pd.DataFrame({"x": 1 - y, "even": even, "pure": pure, "y": np.where(y, "yes", "no")})
    roots = {}
    for criterion in ("gini", "entropy"):
        tree = {"algorithm": "cart", "criterion": criterion}
        recipe = Recipe(target="y", positive="yes", tree=tree, columns={"x": {"trend": "rises"}})
        roots[criterion] = saved_nodes(train(table, recipe))[0]["column"]
    assert roots == {"gini": "even", "entropy": "pure"}


@pytest.mark.long
def test_a_tree_of_a_thousand_leaves_keeps_its_trend():
    random = np.random.RandomState(0)
    table = pd.DataFrame(random.rand(10_000, 4).round(3), columns=list("abcd"))
    table["y"] = table["a"] + np.sin(6 * table["b"]) + random.randn(10_000)
    tree = {"algorithm": "cart", "prune": "none", "max_leaves": 1_000}
    model = train(table, Recipe(target="y", task="regression", tree=tree, columns={"a": {"trend": "rises"}}))
    moved = pd.concat([table[:500].assign(a=value) for value in np.linspace(0, 1, 101)], ignore_index=True)
    steps = np.diff(model.predict(moved).to_numpy().reshape(101, -1), axis=0)
    assert model.apply(table).nunique() > 900
    assert steps.min() >= 0 < steps.max()


@pytest.mark.long
@pytest.mark.parametrize(
    "words", [["predict", "model.json", DATA / "loan.csv"], ["export", "model.json", "--to", "rules"]]
)
def test_a_small_model_is_used_without_the_slow_imports(tmp_path, words):
    gainly("train", DATA / "loan.csv", "--save", tmp_path / "model.json")
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from gainly.core.cli.main import main; main()",
        *words,
    ]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert imported & {"pandas", "numba", "scipy", "plotly", "streamlit"} == {"pandas"}


@pytest.mark.parametrize(
    ("shape", "count"),
    [
        ((900, 10, False), 100),
        ((900, 10, True), 30),
        ((32_561, 14, True), 30),
        ((50, 2_000, False), 30),
        ((200_000, 14, False), 20),
        ((750, 750, True), 10),
        ((5_000_000, 40, False), 10),
    ],
)
def test_a_large_table_is_resampled_less_often(shape, count):
    assert effort.affordable_resamples(*shape) == count


def test_stability_from_fewer_fits_says_so(monkeypatch):
    result = trained(DATA / "penguins.csv", target="species", tree={"algorithm": "id3"})
    monkeypatch.setattr(effort, "_MOST_CELLS_FOR_ALL", 0)
    assert "too large" not in str(about_stability(stability(result, Workers())))
    monkeypatch.setattr(effort, "_RESAMPLING_WORK", 1)
    said = str(about_stability(stability(result, Workers())))
    assert "fitted 10 times" in said
    assert "too large for the usual 30 fits" in said


def test_stability_with_a_sure_first_question_puts_the_differences_lower_down():
    random = np.random.RandomState(0)
    table = pd.DataFrame(random.rand(300, 6)).add_prefix("x")
    table["y"] = np.where((table["x0"] > 0.5) ^ (random.rand(300) < 0.02), "yes", "no")
    source = Source("noisy.csv", table.to_csv(index=False).encode())
    result = run(Setup(source, Recipe(target="y", tree={"algorithm": "cart", "prune": "none"})))
    said = str(about_stability(stability(result, Workers())))
    assert "100% of those trees begin with" in said
    assert "some of the lower splits could change" in said


@pytest.mark.parametrize("on_several_cores", [False, True])
def test_jobs_that_take_turns_all_finish_and_rest_between_turns(on_several_cores):
    steps = []

    def job(name, n_steps):
        for step in range(n_steps):
            steps.append((name, step))
            yield (step + 1) / (n_steps + 1)

    turns = in_turns([job("a", 1), job("b", 40), job("c", 3)], on_several_cores=on_several_cores)
    first_share = next(turns)
    assert {step for _, step in steps} == {0}
    shares = [first_share, *turns]
    assert (shares, shares[-1]) == (sorted(shares), 1)
    assert sorted(steps) == [
        (name, step) for name, n in zip("abc", (1, 40, 3), strict=True) for step in range(n)
    ]


def test_a_trend_gives_the_same_tree_on_any_number_of_cores_and_with_lists_of_any_length(monkeypatch):
    random = np.random.RandomState(0)
    table = pd.DataFrame(random.rand(3_000, 3).round(3)).add_prefix("x")
    table["y"] = np.where(table.sum(axis=1) + random.normal(size=3_000) > 1.5, "yes", "no")
    tree = {"algorithm": "cart", "prune": "none", "max_leaves": 150}
    recipe = Recipe(target="y", positive="yes", tree=tree, columns={"x0": {"trend": "rises"}})
    usual = train(table, recipe).export("rules")
    monkeypatch.setattr("gainly.core.learners.trends.growing.CELLS_WORTH_A_THREAD", 0)
    monkeypatch.setattr("gainly.core.learners.trends.growing._SECONDS_BETWEEN_PAUSES", 0)
    monkeypatch.setattr("gainly.core.learners.trends.arrays._MOST_LISTED", 1)
    assert train(table, recipe).export("rules") == usual


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"numbers": True, "missing": True, "subject": "buses"},
        {"algorithm": "cart", "disagree": True, "depth": 1},
    ],
)
def test_the_table_of_a_hand_in_is_found_by_its_digest(language, settings):
    for seed in range(3):
        exercise = Exercise(seed=seed, homework=True, **settings)
        made = generate_exercise(exercise, "secret")
        with speaking(language):
            found = table_with_digest(exercise, "secret", table_digest(made))
        assert table_digest(found) == table_digest(made)
    assert table_with_digest(exercise, "another secret", table_digest(made)) is None


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_values", [1, 5, 255, 256, 257, 900])
@pytest.mark.parametrize("extras", [[], [np.nan, np.nan], [np.inf, -np.inf, np.nan]])
def test_numbers_are_ranked_as_numpy_ranks_them(dtype, n_values, extras):
    numbers = np.random.RandomState(0).permutation([*np.arange(n_values) / 4, 0, *extras]).astype(dtype)
    expected_values, expected_codes = np.unique(numbers, return_inverse=True)
    codes, values = ranked(numbers)
    assert codes.tolist() == expected_codes.tolist()
    assert values.tolist() == expected_values[~np.isnan(expected_values)].tolist()


def test_a_project_that_is_given_as_a_model_is_called_a_project(tmp_path):
    with zipfile.ZipFile(tmp_path / "work.gainly", "w") as project:
        project.writestr("project.json", "{}")
    refusal = gainly("predict", tmp_path / "work.gainly", DATA / "penguins.csv", code=2).stderr
    assert "work.gainly: This is a project" in refusal


def test_a_table_is_not_written_as_csv_under_the_name_of_another_format(tmp_path):
    output = tmp_path / "sizes.parquet"
    sweep = ("sweep", DATA / "penguins.csv", "--target", "species", "--vary", "max_depth", "--values", "1,2")
    assert "End the name in .csv or .xlsx" in gainly(*sweep, "--output", output, code=2).stderr
    assert not output.exists()


def test_a_class_has_one_colour_whichever_row_comes_first():
    colours = []
    for rows in (b"1,yes\n2,no\n3,maybe\n", b"3,maybe\n1,yes\n2,no\n"):
        model = run(Setup(Source("t.csv", b"x,y\n" + rows), Recipe(target="y"))).model
        colours.append(dict(zip(model.classes, colours_of(model), strict=True)))
    assert colours[0] == colours[1]
    assert len(set(colours[0].values())) == 3


def test_the_second_tree_of_the_check_on_dates_reports_its_progress():
    days = pd.date_range("2020-01-01", periods=200)
    table = pd.DataFrame({"day": days, "x": np.arange(200) % 7, "y": np.repeat(["a", "b", "a", "b"], 50)})
    recipe = Recipe(target="y", tree={"algorithm": "cart"}, evaluate={"method": "holdout"})
    result = run(Setup(Source("days.csv", table.to_csv(index=False).encode()), recipe))
    reports = []
    with repeating_at_checkpoints(lambda _, doing: reports.append(str(doing))):
        result.check_test()
    assert set(reports) == {"Training again, to test on the latest rows"}
