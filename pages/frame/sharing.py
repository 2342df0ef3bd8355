"""The dialog For a class: a link to what is on screen, and the lesson that is built from such screens."""

from urllib.parse import urlencode

import streamlit as st

from gainly.core.i18n.messages import msg
from gainly.core.workbench.classroom.class_links import class_link, shareable_sample
from gainly.core.workbench.opening.samples import Sample
from gainly.core.workbench.saving.short_links import short_code
from gainly.pages.controls.text import caption, escaped, heading, say, showing_errors
from gainly.pages.controls.widgets import action, close
from gainly.pages.frame.lesson_builder import offer_to_add_a_step, show_draft
from gainly.pages.server.language import language_parameter, use_visitors_language
from gainly.pages.server.session import workspace
from gainly.pages.server.visit import visit

_QR_PIXELS = 260
_MOST_SCANNED_CHARACTERS = 800  # A QR code of a longer address is too fine to scan from a slide.


def _address(parameters: dict[str, str]) -> str:
    return f"{st.context.url or ''}?{urlencode(parameters)}"


def _show_qr_code(address: str) -> None:
    import segno

    inline_svg = segno.make_qr(address).svg_inline(border=4, light="#fff", omitsize=True, svgclass=None)
    standalone_svg = inline_svg.replace("<svg ", '<svg xmlns="http://www.w3.org/2000/svg" ')
    st.image(standalone_svg, width=_QR_PIXELS)


def show_link(parameters: dict[str, str]) -> None:
    """Show the address of this page with these parameters, as text and as a QR code."""
    st.code(_address(parameters), None, wrap_lines=True)
    _show_qr_code(_address(parameters))


def _show_class_link(sample: Sample) -> None:
    """Show the link to what is on screen. One that is too long to type also gets a short code."""
    parameters = class_link(workspace(), sample, visit().page or "") | language_parameter()
    lasts = msg("This link and its QR code keep working, so they can go on a slide.")
    if "view" not in parameters:
        show_link(parameters)
        caption(lasts)
        return
    address = _address(parameters)
    short_address = _address({"join": short_code(parameters), **language_parameter()})
    st.code(address, None)
    if len(address) <= _MOST_SCANNED_CHARACTERS:
        _show_qr_code(address)
        caption(lasts)
    else:
        caption(
            msg(
                "This link keeps working, but it is too long for a QR code. For one that lasts, add this as "
                "a step, and put the lesson in your course."
            )
        )
        _show_qr_code(short_address)
    caption(msg("This short one works only until the server restarts:"))
    st.code(short_address, None, wrap_lines=True)


def _fill_the_dialog() -> None:
    use_visitors_language()  # A dialog can rerun by itself, on a thread whose language is not set.
    if not visit().is_sharing:  # Only a run of the whole page shuts the dialog, and shows a step.
        st.rerun()
    sample = shareable_sample(workspace())
    link, lesson = st.columns([2, 3], gap="medium")
    with link, showing_errors():
        heading(msg("Send the class to this screen"))
        if sample:
            if visit().page == "compare" and workspace().state.table.studies:
                caption(
                    msg("A link or a step holds no study's results. Whoever opens it runs the study again.")
                )
            _show_class_link(sample)
        else:
            say(
                msg(
                    "A link can carry only a sample or a course's table. To share your own, serve it as a "
                    "course."
                )
            )
    with lesson:
        heading(msg("Build a lesson"))
        if sample:
            offer_to_add_a_step(sample)
        show_draft()


def offer_sharing(inside: str) -> None:
    """Draw the line that opens the dialog. `inside` is the key of the popover that holds it, which shuts."""

    def open_dialog() -> None:
        close(inside)
        visit().is_sharing = True

    label = msg("For a class: a link, or a step of a lesson")
    action("for a class", label, open_dialog, icon=":material/school:", width="stretch")


def sharing_dialog() -> None:
    """Draw the dialog, if it has been opened."""
    tab = visit()
    if tab.is_sharing:
        title = escaped(msg("For a class"))
        dialog = st.dialog(title, width="large", on_dismiss=lambda: setattr(tab, "is_sharing", False))
        dialog(_fill_the_dialog)()
