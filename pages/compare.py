"""Which settings are better, and is the difference more than noise?"""

from gainly.core.i18n.messages import msg
from gainly.pages.controls.widgets import sections
from gainly.pages.frame.page import frame
from gainly.pages.sections.compare import pins, sizes, tuning
from gainly.pages.server.session import workspace
from gainly.pages.views.sequence import show_sequence

PARTS = {
    "pins": (msg("Pinned runs"), pins.show),
    "sizes": (msg("Size against accuracy"), sizes.show),
    "sweep": (msg("Sweep a threshold"), tuning.show_sweep),
    "sequence": (msg("Pruning sequence"), lambda: show_sequence(workspace().run)),
    "learning": (msg("Learning curves"), tuning.show_learning_curves),
    "suggestion": (msg("Suggest settings"), tuning.show_suggestion),
}

with frame("compare"):
    part = sections("way to compare", msg("Way to compare"), {key: name for key, (name, _) in PARTS.items()})
    PARTS[part][1]()
