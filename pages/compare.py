"""Which settings are better, and is the difference more than noise?"""

from gainly.pages.parts.frame import frame
from gainly.pages.parts.widgets import sections
from gainly.pages.sections import pins, tuning

with frame():
    parts = {
        "Pinned runs": pins.show,
        "Sweep a threshold": tuning.show_sweep,
        "Learning curves": tuning.show_learning_curves,
        "Suggest settings": tuning.show_suggestion,
    }
    parts[sections("Way to compare", list(parts))]()
