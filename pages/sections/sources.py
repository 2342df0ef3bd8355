"""Pick a sample, or bring a table, a test table and a recipe."""

from functools import partial

import streamlit as st

from gainly.core.reading.sheet import Source
from gainly.core.recipe import recipe_json
from gainly.core.workbench.samples import SAMPLES
from gainly.core.workbench.uploads import open_recipe, open_table, open_test
from gainly.pages.parts.session import bench
from gainly.pages.parts.tables import download
from gainly.pages.parts.text import caption
from gainly.pages.parts.widgets import action, bound, uploader, worded


def _paste() -> None:
    def use() -> None:
        open_table(bench(), Source("pasted table", st.session_state["pasted"].encode(errors="replace")))

    with st.popover("Paste a table", icon=":material/content_paste:", type="tertiary"):
        st.text_area("Cells copied from a spreadsheet, or CSV text", key="pasted", height=200, width=480)
        action("Use this table", use, type="primary")


def show() -> None:
    own = bench()
    sample, setup = own.sample, own.run.setup
    samples, tables, tests, recipes = st.columns([4, 3, 3, 3])
    with samples:
        bound(
            st.selectbox,
            "Sample",
            sample and sample.key,
            lambda key: own.want(SAMPLES[key].setup) if key else None,
            **worded({key: entry.title for key, entry in SAMPLES.items()}),
            placeholder="Your own table is open",
        )
    with tables:
        uploader(
            "Your table",
            partial(open_table, own),
            "CSV, TSV, Excel, Parquet or ARFF, gzipped or not. Or drop it here.",
        )
        _paste()
    with tests:
        uploader("Test table", partial(open_test, own), "Optional. It is scored in place of held-out rows.")
        if setup.test:
            action(
                "Remove test table", lambda: open_test(own, None), icon=":material/close:", type="tertiary"
            )
    with recipes:
        uploader("Recipe", partial(open_recipe, own), "A JSON file that holds every choice made here.")
        download("Download recipe", "recipe.json", lambda: recipe_json(setup.recipe), type="tertiary")
    with samples:
        if sample:
            caption(f"{sample.teaches} Source: {sample.credit}.")
        else:
            caption(
                "A reload loses your files, settings and pinned runs. The recipe file restores the settings."
            )
