"""Open a step of a lesson in a workspace. The history remembers it, so Undo takes the words back too."""

from dataclasses import replace

from gainly.core.evaluation.run import Setup
from gainly.core.i18n.messages import msg
from gainly.core.support.errors import GainlyError
from gainly.core.teaching.lessons import Lesson, LessonStep
from gainly.core.workbench.course import all_lessons
from gainly.core.workbench.opening.samples import SAMPLES
from gainly.core.workbench.page_state import PageState, StepByStep
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.state import History
from gainly.core.workbench.workspace import Workspace


def step_setup(key: str, number: int) -> Setup:
    """The table and recipe of a lesson's step. Steps are numbered from 0."""
    step = all_lessons()[key].steps[number]
    setup = SAMPLES[step.table].setup
    return replace(setup, recipe=step.recipe or setup.recipe)


def _checked_step(key: str, number: int) -> LessonStep:
    """Look up a lesson's step, and raise a GainlyError if there is no such lesson or step."""
    if key not in (lessons := all_lessons()):
        raise GainlyError(msg("There is no lesson {key:q}. There are {keys:q}.", key=key, keys=list(lessons)))
    if not 0 <= number < len(lessons[key].steps):
        raise GainlyError(msg("The lesson has only {count} steps.", count=len(lessons[key].steps)))
    return lessons[key].steps[number]


def open_step(workspace: Workspace, key: str, number: int = 0, is_joining: bool = False) -> None:
    """Queue the opening of a lesson's step. Steps are numbered from 0.

    Within a lesson the table stays, so the scores show what each step changed. `is_joining` is for a link
    that holds a state of its own: the visitor keeps that state, and the page that the link names.
    """
    step = _checked_step(key, number)
    under_way = place_in_lesson(workspace)

    def set_up_pages(pages: PageState) -> None:
        pages.choices.update(step.view | {"column is for": step_setup(key, number).recipe.target})
        if not is_joining:
            pages.page_to_open = step.page
            pages.steps = StepByStep(is_on=step.growth is not None, splits=step.growth or 0)

    def apply(history: History, _: object) -> Outcome:
        place = key, number
        setup = step_setup(key, number)
        current = history.current.setup
        is_same_lesson = under_way is not None and under_way[0] == key
        if is_joining:
            history = history.in_lesson(place, current, replaces=True)
        elif is_same_lesson and current.source == setup.source:
            history = history.in_lesson(place, current if step.keeps_settings else setup)
        else:
            history = history.with_table(setup).in_lesson(place, setup, replaces=True)
        return Outcome(history, set_up_pages=set_up_pages)

    workspace.request(PendingChange(apply))


def end_lesson(workspace: Workspace) -> None:
    def apply(history: History, _: object) -> Outcome:
        return Outcome(history.in_lesson(None, history.current.setup, replaces=True))

    workspace.request(PendingChange(apply))


def place_in_lesson(workspace: Workspace) -> tuple[str, int] | None:
    """The key of the lesson under way and the number of its step, from 0. Outside a lesson, give None."""
    return workspace.state.history.current.lesson


def step_under_way(workspace: Workspace) -> tuple[Lesson, LessonStep] | None:
    if (place := place_in_lesson(workspace)) is None:
        return None
    key, number = place
    lesson = all_lessons()[key]
    return lesson, lesson.steps[number]


def hides_test(workspace: Workspace) -> bool:
    """Whether a step of a lesson is under way that hides the test scores."""
    if (under_way := step_under_way(workspace)) is None:
        return False
    _, step = under_way
    return step.hides_test


def move_in_lesson(workspace: Workspace, by: int) -> None:
    """Go this many steps forward in the lesson, or back if negative. Past either end, do nothing."""
    if (place := place_in_lesson(workspace)) is None:
        return
    key, number = place
    if 0 <= number + by < len(all_lessons()[key].steps):
        open_step(workspace, key, number + by)
