"""A rule that catches cases flags the same rows in SQL, in PMML and in a workbook as `predict` does."""

import pandas as pd
import pytest
from databases import OPENERS, Database
from patients import catching, patients
from predictors import by_sql, by_workbooks, pmml_scorers

from gainly.core import Recipe, read_table, train

pytestmark = [pytest.mark.long, pytest.mark.filterwarnings("ignore::UserWarning")]
TREES = [{"algorithm": "compact", "max_leaves": 6}, {"algorithm": "cart", "prune": "none", "min_leaf": 25}]


@pytest.fixture(scope="module")
def later_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("patients") / "later.csv"
    patients(120, seed=1, gaps=0.1).drop(columns="diagnosis").to_csv(path, index=False)
    return path


@pytest.fixture(scope="module", params=TREES, ids=lambda tree: tree["algorithm"])
def rule(request):
    return train(patients(600, gaps=0.05), Recipe(**catching(0.9, tree=request.param)))


@pytest.fixture(scope="module")
def expected(rule, later_file):
    labels = rule.predict(read_table(later_file)).tolist()
    assert set(labels) == {"CAD", "healthy"} and rule._fitted.flags_from < 0.5
    return labels


@pytest.mark.parametrize("name", OPENERS)
def test_sql(rule, later_file, expected, name):
    with OPENERS[name]() as connection:
        assert by_sql(Database(name.split()[0], connection), rule, later_file) == expected


def test_pmml(rule, later_file, expected, tmp_path):
    with pmml_scorers(tmp_path) as score:
        assert score(rule, pd.read_csv(later_file)) == {"JPMML": expected, "pypmml": expected}


def test_the_workbook(rule, later_file, expected, tmp_path):
    (rows,) = by_workbooks(tmp_path, "en-US", [(rule, later_file)])
    assert [row[0] for row in rows] == expected
