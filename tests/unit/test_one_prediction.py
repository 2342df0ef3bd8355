"""On random tables as users have them, the drawing and every export give the labels that `predict` gives."""

import pandas as pd
import pytest
from databases import OPENERS, Database
from following import by_the_drawing
from predictors import DECIMAL_MARKS, by_python, by_sql, by_workbooks, pmml_scorers, text_rows
from public import gainly
from users_tables import SEEDS, random_job

from gainly.core import read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    return [random_job(seed, folder) for seed in SEEDS]


def differences(jobs, predictor):
    """The rows for which a predictor differs from `predict`, by seed."""
    found = {}
    for seed, job in zip(SEEDS, jobs, strict=True):
        expected = job.model.predict(read_table(job.path)).tolist()
        compared = zip(text_rows(job.path), predictor(job), expected, strict=True)
        found[seed] = [(row, label, right) for row, label, right in compared if label != right]
    return {seed: rows for seed, rows in found.items() if rows}


def test_the_command_and_a_frame_from_pandas(jobs):
    def by_command(job):
        model = job.path.with_name(job.path.name.replace("later.csv", "model.json"))
        gainly("predict", model, job.path, "--output", output := job.path.with_name("out.csv"))
        return pd.read_csv(output)["prediction"]

    assert differences(jobs, by_command) == {}
    assert differences(jobs, lambda job: job.model.predict(pd.read_csv(job.path))) == {}


def test_the_drawing(jobs):
    assert differences(jobs, lambda job: by_the_drawing(job.model, job.rows)) == {}


def test_python(jobs):
    assert differences(jobs, lambda job: by_python(job.model, text_rows(job.path))) == {}
    assert differences(jobs, lambda job: by_python(job.model, pd.read_csv(job.path).to_dict("records"))) == {}


@pytest.mark.slow
@pytest.mark.parametrize("name", OPENERS)
def test_sql(jobs, name):
    with OPENERS[name]() as connection:
        database = Database(name.split()[0], connection)
        assert differences(jobs, lambda job: by_sql(database, job.model, job.path)) == {}


@pytest.mark.long
def test_pmml_in_both_scorers(jobs, tmp_path):
    with pmml_scorers(tmp_path) as score:
        scored = {job.path: score(job.model, pd.read_csv(job.path)) for job in jobs}
    assert differences(jobs, lambda job: scored[job.path]["JPMML"]) == {}
    assert differences(jobs, lambda job: scored[job.path]["pypmml"]) == {}


@pytest.mark.long
@pytest.mark.parametrize("locale", DECIMAL_MARKS)
def test_the_workbook_after_a_sort(jobs, tmp_path, locale):
    results = by_workbooks(tmp_path, locale, [(job.model, job.path) for job in jobs])
    shown = {job.path: rows for job, rows in zip(jobs, results, strict=True)}
    assert differences(jobs, lambda job: [row[0] for row in shown[job.path]]) == {}
    for job in jobs:
        assert [row[2] for row in shown[job.path]] == job.model.apply(read_table(job.path)).tolist()
