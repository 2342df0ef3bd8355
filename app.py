"""Navigation. Start the app with `gainly`, or with `streamlit run app.py`."""

from pathlib import Path

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

PAGES = {
    "data": "table",
    "prepare": "tune",
    "tree": "account_tree",
    "evaluate": "fact_check",
    "compare": "compare_arrows",
    "predict": "send",
}


def main() -> None:
    st.set_page_config("Gainly", str(Path(__file__).parent / "pages/parts/icon.svg"), layout="wide")
    folder = Path(__file__).parent / "pages"
    pages = [
        st.Page(folder / f"{name}.py", title=name.capitalize(), icon=f":material/{icon}:")
        for name, icon in PAGES.items()
    ]
    st.navigation(pages, position="top").run()


# Served as a plain script, a folder called pages would take over a link that leads straight to a page.
app = st.App(main)
if get_script_run_ctx(suppress_warning=True):  # AppTest runs this file as a script.
    main()
