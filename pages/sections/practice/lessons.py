"""The list of guided lessons."""

from functools import partial

from gainly.core.i18n.messages import as_is, msg
from gainly.core.workbench.classroom.course import all_lessons
from gainly.core.workbench.classroom.lessons import open_step
from gainly.pages.controls.text import say
from gainly.pages.controls.widgets import action
from gainly.pages.server.session import workspace


def show() -> None:
    say(
        msg(
            "Each lesson takes a few minutes. "
            "It opens a sample with everything set, and says what to look at."
        )
    )
    for key, lesson in all_lessons().items():
        action(
            f"lesson {key}",
            as_is(str(lesson.title)),
            partial(open_step, workspace(), key),
            icon=":material/play_arrow:",
        )
