"""`explore` opens a DataFrame, and gives back what was done to it."""

import socket
from urllib.parse import urlsplit

import pandas as pd
import pytest
from driving import Visitor
from public import DATA

from gainly.core import explore


@pytest.mark.longest
def test_a_round_trip(server):
    table = pd.read_csv(DATA / "penguins.csv")[["bill_length_mm", "flipper_length_mm", "species"]]
    with explore(table) as app:
        address, _, query = app.wait().url.rpartition("/")
        visitor, stranger = (
            Visitor(server[0], address).open(query),
            Visitor(server[0], address).open("?notebook=guess"),
        )
        visitor.choose("Algorithm", "ID3")
        visitor.open(query)
        assert (app.recipe.tree.algorithm, str(len(app.model.segments()))) == (
            "id3",
            visitor.metric("Leaves").inner_text(),
        )
        assert "table.parquet" not in stranger.page.content()
        for tab in (visitor, stranger):
            tab.page.close()
    assert app.recipe.target == "species"
    with pytest.raises(ConnectionError):
        socket.create_connection(("127.0.0.1", urlsplit(address).port))
