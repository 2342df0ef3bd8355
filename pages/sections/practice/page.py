"""Lessons, practice and sheets for teachers, under one header."""

from gainly.core.i18n.messages import msg
from gainly.pages.controls.widgets import sections
from gainly.pages.frame.page import frame_without_scores
from gainly.pages.sections.practice import growing, homework, lessons, sheets

_PARTS = {
    "lessons": (msg("Lessons"), lessons.show),
    "grow": (msg("Grow a tree by hand"), growing.show),
    "sheets": (msg("For teachers"), sheets.show),
}


def show(page: str, first_part: str) -> None:
    """Show the Learn or the Practice page. They differ in the part that is open at first."""
    with frame_without_scores(page, growing.address) as header:
        with header:
            names = {key: name for key, (name, _) in _PARTS.items()}
            part = sections(f"part of {page}", msg("Way to practise"), names, first_part)
        if part == "grow" and (exercise := growing.assigned_homework()):
            homework.show(exercise)
        else:
            _, show_part = _PARTS[part]
            show_part()
