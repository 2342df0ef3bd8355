"""The entry point, which only navigates between the pages.

Start the app with `gainly`, or with `streamlit run app.py`.
"""

from functools import partial
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from gainly.core.host.log import log_failure
from gainly.core.i18n.messages import msg
from gainly.pages.server.cookies import SecretCookie
from gainly.pages.server.framed_uploads import FramedUploads
from gainly.pages.server.language import use_visitors_language
from gainly.pages.server.starting import lifespan, while_starting
from gainly.pages.server.streamlit_internals.scripts import is_run_as_a_script
from gainly.pages.server.streamlit_internals.serving import WithoutDelay

# Each page's title and Material icon, by the name of its file in pages/.
PAGES = {
    "explore": (msg("Explore"), "explore"),
    "data": (msg("Data"), "table"),
    "prepare": (msg("Prepare"), "tune"),
    "tree": (msg("Tree"), "account_tree"),
    "evaluate": (msg("Evaluate"), "fact_check"),
    "compare": (msg("Compare"), "compare_arrows"),
    "predict": (msg("Predict"), "send"),
    "learn": (msg("Learn"), "school"),
    "practice": (msg("Practice"), "school"),
}
SIDEBAR_PIXELS = 240


def main() -> None:
    """Draw the navigation bar, and run the page that the visitor is on."""
    use_visitors_language()
    folder = Path(__file__).parent / "pages"
    st.set_page_config(
        page_title="Gainly",
        page_icon=str(folder / "frame/icon.svg"),
        layout="wide",
        initial_sidebar_state=SIDEBAR_PIXELS,
    )
    pages = [
        st.Page(
            folder / f"{name}.py",
            title=str(title),
            icon=f":material/{icon}:",
            visibility="hidden" if name == "practice" else "visible",
        )
        for name, (title, icon) in PAGES.items()
    ]
    with while_starting():
        # This import is late, so that the server can answer before numpy is loaded.
        from gainly.pages.server.queues import turn_for_a_page
        from gainly.pages.server.visit import visit

        tab = visit()  # Streamlit may stop the run here, so it comes before the browser hears of the page.
        page = st.navigation(pages, position="top")
        tab.note_route(page.url_path)
        with turn_for_a_page():
            page.run()
        tab.may_lack_parameters = False


# If this were served as a plain script, Streamlit would treat the folder called pages as its own navigation,
# and a link that leads straight to a page would bypass `main`.
app = st.App(
    main,
    lifespan=lifespan,
    middleware=[Middleware(WithoutDelay), Middleware(SecretCookie), Middleware(FramedUploads)],
    on_script_error=partial(log_failure, "A page"),
)
if is_run_as_a_script():  # AppTest runs this file as a script.
    main()
