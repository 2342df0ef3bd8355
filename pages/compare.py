"""Which settings are better, and is the difference more than noise?"""

from gainly.core.i18n.messages import msg
from gainly.pages.controls.widgets import sections
from gainly.pages.frame.page import frame
from gainly.pages.sections.compare import learning, pins, size

PARTS = {
    "pins": (msg("Pinned runs"), pins.show),
    "size": (msg("Tree size"), size.show),
    "learning": (msg("Learning curves"), learning.show),
}

with frame("compare"):
    part = sections("way to compare", msg("Way to compare"), {key: name for key, (name, _) in PARTS.items()})
    _, show_part = PARTS[part]
    show_part()
