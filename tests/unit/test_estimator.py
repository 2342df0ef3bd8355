"""`TreeClassifier`'s ties and pickles. scikit-learn's own checks are in the contract."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from public import DATA

from gainly.core import GainlyError, Recipe, TreeClassifier

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("algorithm", ["id3", "c45"])
@pytest.mark.parametrize("labels", [["b", "a"], [10, 9], ["c", "b", "a"]])
def test_a_tie_goes_to_the_first_largest_share(algorithm, labels):
    rows = np.zeros((2 * len(labels), 1))
    fitted = TreeClassifier(algorithm).fit(rows, labels * 2)
    assert fitted.predict(rows)[0] == fitted.classes_[fitted.predict_proba(rows)[0].argmax()] == min(labels)


def test_a_pickle_holds_the_model_file_and_no_inner_class(tmp_path):
    table = pd.read_csv(DATA / "penguins.csv")
    rows = table.drop(columns="species")
    fitted = TreeClassifier().fit(rows, table["species"])
    fitted.model_.save(tmp_path / "model.json")
    content = pickle.dumps(fitted)
    assert (tmp_path / "model.json").read_bytes() in content
    assert set(re.findall(rb"gainly[.\w]*", content)) == {b"gainly.core"}
    assert np.array_equal(pickle.loads(content).predict_proba(rows), fitted.predict_proba(rows))


@pytest.mark.parametrize(
    "keys", [{"tre": {}}, {"tree": {"max_depth": 2.5}}, {"columns": {"a": {"edges": "x"}}}]
)
def test_a_bad_recipe_raises_gainlys_error(keys):
    with pytest.raises(GainlyError, match="The recipe is not valid") as raised:
        Recipe(target="y", **keys)
    assert isinstance(raised.value, ValueError)
