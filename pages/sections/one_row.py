"""Fill in one row, and see its path light up."""

import pandas as pd
import streamlit as st

from gainly.core.learned import Learned
from gainly.core.learning.routes import tested_columns
from gainly.core.preparing.features import Feature
from gainly.core.reading.table import as_text
from gainly.core.showing.journey import journey
from gainly.core.showing.outline import Folding
from gainly.pages.parts.session import bench
from gainly.pages.parts.tables import share_columns, table
from gainly.pages.parts.text import caption, escaped, reporting
from gainly.pages.parts.tree_view import Look, tree_view
from gainly.pages.parts.widgets import bound

_MOST_FIELDS = 16
_ROOM = (720.0, 400.0)


def _example(features: list[Feature]) -> dict[str, str]:
    """A row of the table to start from."""
    own = bench()
    if own.model:
        return {}

    def restart(number: int) -> None:
        own.view.update(example=number, typed={})

    source = own.run.table
    number = min(own.view.get("example", 1), source.n_rows)
    bound(st.number_input, "Start from row", number, restart, min_value=1, max_value=source.n_rows)
    cells = {feature.name: as_text(source.columns[feature.name][number - 1 : number]) for feature in features}
    texts = {name: cell.labels[cell.codes[0]] if cell.codes[0] >= 0 else "" for name, cell in cells.items()}
    return texts | {
        own.name: texts[own.name].replace(".", source.decimal) for own in features if own.type == "number"
    }


def _field(feature: Feature, value: str, typed: dict[str, str]) -> None:
    def on_value(new: str | None) -> None:
        typed[feature.name] = new or ""

    label, options = escaped(feature.name), {"key": f"field {feature.name}", "placeholder": "missing"}
    if feature.type == "number":
        bound(st.text_input, label, value, on_value, **options)
        return
    in_table = () if bench().model else as_text(bench().run.table.columns[feature.name]).labels
    known = list(dict.fromkeys([*(in_table or feature.raw_values)[:1000], *[value] * bool(value)]))
    bound(
        st.selectbox,
        label,
        value or None,
        on_value,
        options=known,
        index=None,
        accept_new_options=True,
        **options,
    )


def show(learned: Learned) -> None:
    features = [learned.features[column] for column in tested_columns(learned.tree)]
    typed: dict[str, str] = bench().view.setdefault("typed", {})
    left, right = st.columns([1, 3], gap="medium")
    with left:
        example = _example(features)
    cells = {own.name: typed.get(own.name, example.get(own.name, "")) for own in features}
    asked = [own for own in features if own.name in typed]
    with right, reporting():
        way = journey(learned, cells)
        asked = [learned.features[learned.tree.column[node]] for node in learned.tree.lineage(way.end)[:-1]]
        st.subheader(escaped(f"Prediction: {way.prediction}"))
        st.text(way.reason)
        tree_view(learned, Look("one-row", Folding(8, reveal=[way.end]), _ROOM, lit=way.visited))
        shares = pd.DataFrame({str(k): [share] for k, share in enumerate(way.shares.tolist())})
        table(shares, column_config=share_columns(learned.classes))
    with left:
        if len(features) > _MOST_FIELDS:
            caption(f"The tree tests {len(features):,} columns. These are the ones on this row's path.")
            features = list({own.name: own for own in asked}.values())[: 4 * _MOST_FIELDS]
        for feature in features:
            _field(feature, cells[feature.name], typed)
