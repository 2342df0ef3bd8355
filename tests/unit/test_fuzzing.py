"""Our own parsers, on seeded junk. Recipes and models are in test_properties, projects in test_storage."""

import json
import zlib
from base64 import urlsafe_b64encode
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from gainly.core.reading.files import whole_numbers
from gainly.core.reading.files.grid import parse_regular
from gainly.core.reading.files.whole_numbers import parse_small_whole_numbers
from gainly.core.support.cache import StageCache
from gainly.core.workbench.saving.links import workspace_for_link

ROWS = st.lists(
    st.lists(st.integers(0, 12) | st.integers(0, 1010), min_size=3, max_size=3), min_size=1, max_size=6
)
SPLICES = st.lists(
    st.tuples(st.integers(0, 60), st.integers(0, 1), st.text("0019,\r\n -.x", max_size=2)), max_size=2
)


def words(columns):
    return [cells.spellings.take(cells.codes).to_pylist() for cells in columns]


def test_whole_numbers_are_read_as_arrow_reads_them_or_left_to_it(monkeypatch):
    monkeypatch.setattr(whole_numbers, "CHARACTERS_AT_ONCE", 12)
    outcomes = Counter()

    @settings(max_examples=600)
    @given(ROWS, st.sampled_from(["\n", "\r\n"]), st.booleans(), SPLICES)
    def check(rows, end, is_ended, splices):
        body = end.join(",".join(map(str, row)) for row in rows) + end * is_ended
        for at, removed, added in splices:
            body = body[:at] + added + body[at + removed :]
        own = parse_small_whole_numbers(["a", "7", "c"], body, 0, ",", body.count("\n") + 2)
        outcomes[own is None] += 1
        if own is not None:
            assert words(own) == words(parse_regular(f"a,7,c\n{body}".encode(), 3, ","))

    check()
    assert min(outcomes[True], outcomes[False]) > 50


JUNK = st.recursive(
    st.sampled_from([None, True, -1, 0, 2, 1e300, "", "outlook", "= sunny", "play", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["a", "target", "tree"]), inner, max_size=2)
    ),
    max_leaves=4,
)
RECIPE = {"target": "play", "tree": {"max_depth": 1}}


def test_a_link_opens_or_says_why_not():
    outcomes, cache = Counter(), StageCache(10**7)

    @settings(max_examples=250)
    @given(
        st.sampled_from(["recipe", "node", "pins", "without_test", "pins_without_test", "other"]),
        JUNK,
        st.integers(-200, 80),
        st.characters(),
    )
    def check(key, value, at, character):
        document = {"recipe": RECIPE, "pins": {"a": RECIPE}, "node": [["outlook", "= sunny"]]}
        state = urlsafe_b64encode(
            zlib.compress(json.dumps(document | ({key: value} if at < 0 else {})).encode())
        ).decode()
        state = state if at < 0 else state[:at] + character + state[at + 1 :]
        workspace = workspace_for_link(cache, {"sample": "weather", "state": state})
        outcomes[workspace.problem is None] += 1
        assert workspace.sample.key == ("penguins" if workspace.problem else "weather")
        assert workspace.problem is None or str(workspace.problem.message).endswith(".")

    check()
    assert min(outcomes[True], outcomes[False]) > 3
