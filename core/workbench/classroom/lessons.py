"""Open a step of a lesson in a workspace. The history remembers it, so Undo takes the words back too."""

from collections.abc import Collection

from gainly.core.evaluation.run import Setup
from gainly.core.i18n.messages import msg
from gainly.core.support.errors import GainlyError
from gainly.core.teaching.lessons import Lesson, LessonStep
from gainly.core.workbench.classroom.course import all_lessons, setup_of_step
from gainly.core.workbench.classroom.views import changed_setup, open_view, table_state_for
from gainly.core.workbench.page_state import PageState, StepByStep
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.state import History, TableState
from gainly.core.workbench.workspace import Workspace


def step_setup(key: str, number: int) -> Setup:
    """The table and recipe of a lesson's step. Steps are numbered from 0."""
    return setup_of_step(_checked_step(key, number))


def _checked_step(key: str, number: int) -> LessonStep:
    """Look up a lesson's step, and raise a GainlyError if there is no such lesson or step."""
    if key not in (lessons := all_lessons()):
        raise GainlyError(msg("There is no lesson {key:q}. There are {keys:q}.", key=key, keys=list(lessons)))
    if not 0 <= number < len(lessons[key].steps):
        raise GainlyError(msg("The lesson has only {count} steps.", count=len(lessons[key].steps)))
    return lessons[key].steps[number]


def show_step(
    workspace: Workspace,
    step: LessonStep,
    place: tuple[str, int] | None = None,
    other_pins: Collection[str] = (),
) -> None:
    """Queue a change that puts a step on screen. `place` is its lesson and number, if it is in a lesson.

    Within a lesson the table stays, so the scores show what each step changed. `other_pins` names the pins
    of the lesson's other steps, which are taken away.
    """
    base = setup_of_step(step)
    setup = changed_setup(base, step.view.changes)
    under_way = place_in_lesson(workspace)
    starts_a_lesson = place is not None and (under_way is None or under_way[0] != place[0])

    def set_up_pages(pages: PageState) -> None:
        open_view(step.view, setup.recipe.target, pages)
        pages.page_to_open = step.page
        pages.steps = StepByStep.after(step.growth)
        pages.shows_answer = False

    def apply(history: History, _: object) -> Outcome:
        current = history.current.setup
        if starts_a_lesson or current.source != setup.source:
            history = history.with_table(setup).in_lesson(place, setup, replaces=True)
            table = TableState()
        else:
            history = history.in_lesson(place, current if step.keeps_settings else setup)
            table = workspace.state.tables.get(history.current.table, TableState())
        table = table_state_for(step.view, base, table, replaced=other_pins)
        return Outcome(history, tables={history.current.table: table}, set_up_pages=set_up_pages)

    workspace.request(PendingChange(apply))


def open_step(workspace: Workspace, key: str, number: int = 0) -> None:
    """Queue the opening of a lesson's step. Steps are numbered from 0."""
    step = _checked_step(key, number)
    pins_of_the_lesson = {name for other in all_lessons()[key].steps for name in other.view.pins}
    show_step(workspace, step, (key, number), pins_of_the_lesson)


def join_step(workspace: Workspace, key: str, number: int) -> None:
    """Queue the joining of a lesson's step, for an address that holds its own settings, node and page."""
    step = _checked_step(key, number)

    def apply(history: History, _: object) -> Outcome:
        setup = history.current.setup
        history = history.in_lesson((key, number), setup, replaces=True)
        return Outcome(history, set_up_pages=lambda pages: open_view(step.view, setup.recipe.target, pages))

    workspace.request(PendingChange(apply))


def end_lesson(workspace: Workspace) -> None:
    def apply(history: History, _: object) -> Outcome:
        return Outcome(history.in_lesson(None, history.current.setup, replaces=True))

    workspace.request(PendingChange(apply))


def place_in_lesson(workspace: Workspace) -> tuple[str, int] | None:
    """The key of the lesson under way and the number of its step, from 0. Outside a lesson, give None."""
    place = workspace.state.history.current.lesson
    return place if place and place[0] in all_lessons() else None  # A course's check may have taken it away.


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
