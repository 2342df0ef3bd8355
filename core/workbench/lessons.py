"""Open a step of a lesson in a workspace."""

from dataclasses import replace

from gainly.core.evaluation.run import Setup
from gainly.core.i18n.messages import msg
from gainly.core.recipe.schema import changed
from gainly.core.support.errors import GainlyError
from gainly.core.teaching.lessons import LESSONS
from gainly.core.workbench.page_state import PageState
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.samples import SAMPLES
from gainly.core.workbench.state import History
from gainly.core.workbench.workspace import Workspace


def step_setup(key: str, number: int) -> Setup:
    setup = SAMPLES[LESSONS[key].sample].setup
    return replace(setup, recipe=changed(setup.recipe, LESSONS[key].steps[number].changes))


def open_step(workspace: Workspace, key: str, number: int = 0) -> None:
    """Open a lesson's step. Within a lesson the table stays, so the scores show what each step changed."""
    if key not in LESSONS:
        raise GainlyError(msg("There is no lesson {key:q}. There are {keys:q}.", key=key, keys=list(LESSONS)))
    step, under_way = LESSONS[key].steps[number], workspace.pages.lesson

    def set_up(pages: PageState) -> None:
        pages.lesson, pages.page_to_open = (key, number), step.page
        pages.choices.update(step.view)

    def apply(history: History, _: object) -> Outcome:
        is_under_way = under_way and under_way[0] == key
        if is_under_way and step.keeps_settings:
            return Outcome(history, set_up_pages=set_up)
        go_on = history.then if is_under_way else history.with_table
        return Outcome(go_on(step_setup(key, number)), set_up_pages=set_up)

    workspace.request(PendingChange(apply))


def hides_test(workspace: Workspace) -> bool:
    lesson = workspace.pages.lesson
    return lesson is not None and LESSONS[lesson[0]].steps[lesson[1]].hides_test
