"""Open a step of a lesson in a workspace. The history remembers it, so Undo takes the words back too."""

from dataclasses import replace

from gainly.core.evaluation.run import Setup
from gainly.core.i18n.messages import msg
from gainly.core.support.errors import GainlyError
from gainly.core.teaching.lessons import Lesson, LessonStep
from gainly.core.workbench.course import all_lessons
from gainly.core.workbench.opening.samples import SAMPLES
from gainly.core.workbench.page_state import PageState, Steps
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.state import History
from gainly.core.workbench.workspace import Workspace


def step_setup(key: str, number: int) -> Setup:
    step = all_lessons()[key].steps[number]
    setup = SAMPLES[step.table].setup
    return replace(setup, recipe=step.recipe or setup.recipe)


def _checked(key: str, number: int) -> LessonStep:
    if key not in (lessons := all_lessons()):
        raise GainlyError(msg("There is no lesson {key:q}. There are {keys:q}.", key=key, keys=list(lessons)))
    if not 0 <= number < len(lessons[key].steps):
        raise GainlyError(msg("The lesson has only {count} steps.", count=len(lessons[key].steps)))
    return lessons[key].steps[number]


def open_step(workspace: Workspace, key: str, number: int = 0, is_joining: bool = False) -> None:
    """Within a lesson the table stays, so the scores show what each step changed.

    Whoever joins by a link that holds a state keeps that state, and the page that the link names.
    """
    step = _checked(key, number)
    under_way = place_in_lesson(workspace)

    def set_up(pages: PageState) -> None:
        pages.choices.update(step.view | {"column is for": step_setup(key, number).recipe.target})
        if not is_joining:
            pages.page_to_open, pages.steps = step.page, Steps(step.growth is not None, step.growth or 0)

    def apply(history: History, _: object) -> Outcome:
        setup = step_setup(key, number)
        now = history.current
        is_under_way = under_way is not None and under_way[0] == key and now.setup.source == setup.source
        if is_joining:
            return Outcome(history.in_lesson((key, number), now.setup, replaces=True), set_up_pages=set_up)
        if is_under_way:
            return Outcome(
                history.in_lesson((key, number), now.setup if step.keeps_settings else setup),
                set_up_pages=set_up,
            )
        return Outcome(
            history.with_table(setup).in_lesson((key, number), setup, replaces=True), set_up_pages=set_up
        )

    workspace.request(PendingChange(apply))


def end_lesson(workspace: Workspace) -> None:
    workspace.request(
        PendingChange(
            lambda history, _: Outcome(history.in_lesson(None, history.current.setup, replaces=True))
        )
    )


def place_in_lesson(workspace: Workspace) -> tuple[str, int] | None:
    return workspace.state.history.current.lesson


def step_under_way(workspace: Workspace) -> tuple[Lesson, LessonStep] | None:
    if (place := place_in_lesson(workspace)) is None:
        return None
    return (lesson := all_lessons()[place[0]]), lesson.steps[place[1]]


def hides_test(workspace: Workspace) -> bool:
    return (found := step_under_way(workspace)) is not None and found[1].hides_test


def move_in_lesson(workspace: Workspace, by: int) -> None:
    if (place := place_in_lesson(workspace)) and 0 <= place[1] + by < len(all_lessons()[place[0]].steps):
        open_step(workspace, place[0], place[1] + by)
