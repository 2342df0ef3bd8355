"""Share what is on screen with a class: as a link, or as a step of a lesson."""

from urllib.parse import urlencode

import streamlit as st

from gainly.core.i18n.messages import msg
from gainly.core.teaching.lessons import PAGES, lesson_step_text
from gainly.core.workbench.saving.short_links import short_code
from gainly.pages.controls.text import caption, escaped
from gainly.pages.controls.widgets import action
from gainly.pages.server.session import workspace
from gainly.pages.server.visit import visit
from gainly.pages.views.downloads import download

_QR_PIXELS = 260


def show_link(parameters: dict[str, str]) -> None:
    """Show the address of this page with these parameters, as text and as a QR code."""
    import segno

    address = f"{st.context.url or ''}?{urlencode(parameters)}"
    st.code(address, None, wrap_lines=True)
    inline_svg = segno.make_qr(address).svg_inline(border=4, light="#fff", omitsize=True, svgclass=None)
    standalone_svg = inline_svg.replace("<svg ", '<svg xmlns="http://www.w3.org/2000/svg" ')
    st.image(standalone_svg, width=_QR_PIXELS)


def share_with_a_class() -> None:
    """Show a link to the current state, and the controls that collect such states into a lesson file."""
    current = workspace()
    tab = visit()
    parameters = st.query_params.to_dict()
    sample = current.sample
    if not sample or "sample" not in parameters:
        caption(
            msg(
                "A link can carry only a sample or a course's table. To share your own, serve it as a course."
            )
        )
        return
    show_link({"join": short_code(parameters)} if "state" in parameters else parameters)

    def add_step() -> None:
        steps = current.pages.steps
        page = tab.page if tab.page in PAGES else PAGES[0]
        words = st.session_state["step words"]
        st.session_state["step words"] = ""
        growth = steps.splits if steps.is_on else None
        tab.lesson_steps.append(
            lesson_step_text(sample.key, current.recipe, page or "", current.pages.choices, growth, words)
        )

    st.text_area(escaped(msg("What to tell the class at this step")), key="step words", height=80)
    with st.container(horizontal=True):
        action("add step", msg("Add this as a step"), add_step)
        if lesson_text := "".join(tab.lesson_steps):
            label = msg("Lesson, steps: {count}", count=len(tab.lesson_steps))
            download(label, "steps.lesson", lambda: f"# {sample.title}\nformat: 1\n{lesson_text}")
