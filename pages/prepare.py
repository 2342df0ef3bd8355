"""Where should this column be cut or merged? The tree stays in sight."""

from gainly.pages.controls.text import showing_errors
from gainly.pages.frame.page import frame, panels
from gainly.pages.sections.prepare import column
from gainly.pages.server.session import workspace
from gainly.pages.views.tree import marks_of_column, tree_view, usual_look

with frame("prepare") as viewed:
    place = panels("editor")
    model = viewed.model
    with place.tree:
        marks = marks_of_column(model, column.chosen_name(model))
        tree_view(model, usual_look("beside", viewed, marks=marks))
    with place.side, showing_errors():
        column.show_in_full(workspace().run)
