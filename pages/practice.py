"""Can I grow the tree myself? And what can I give my class?"""

from gainly.core.i18n.messages import msg
from gainly.pages.controls.widgets import sections
from gainly.pages.frame.page import frame_without_scores
from gainly.pages.sections.practice import growing, lessons, sheets

PARTS = {
    "grow": (msg("Grow a tree by hand"), growing.show),
    "lessons": (msg("Lessons"), lessons.show),
    "sheets": (msg("For teachers"), sheets.show),
}

with frame_without_scores("practice", growing.address) as header:
    with header:
        part = sections(
            "way to practise", msg("Way to practise"), {key: name for key, (name, _) in PARTS.items()}
        )
    PARTS[part][1]()
