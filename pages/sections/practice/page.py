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


def show(page: str, first: str) -> None:
    with frame_without_scores(page, growing.address) as header:
        with header:
            names = {key: name for key, (name, _) in _PARTS.items()}
            part = sections(f"part of {page}", msg("Way to practise"), names, first)
        if part == "grow" and (exercise := growing.homework_set()):
            homework.show(exercise)
        else:
            _PARTS[part][1]()
