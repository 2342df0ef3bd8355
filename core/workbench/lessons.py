"""Open a step of a lesson in a workspace."""

from dataclasses import replace

from gainly.core.evaluation.run import Setup
from gainly.core.recipe.schema import changed
from gainly.core.support.errors import GainlyError
from gainly.core.support.messages import msg
from gainly.core.teaching.lessons import LESSONS
from gainly.core.workbench.samples import SAMPLES
from gainly.core.workbench.state import History
from gainly.core.workbench.workspace import Outcome, PendingChange, Workspace


def step_setup(key: str, number: int) -> Setup:
    setup = SAMPLES[LESSONS[key].sample].setup
    return replace(setup, recipe=changed(setup.recipe, LESSONS[key].steps[number].changes))


def open_step(workspace: Workspace, key: str, number: int = 0) -> None:
    """Within one lesson the table stays, so that the scores show what each step changed."""
    if key not in LESSONS:
        raise GainlyError(msg("There is no lesson {key:q}. There are {keys:q}.", key=key, keys=list(LESSONS)))
    step, is_under_way = LESSONS[key].steps[number], workspace.view.get("lesson", (None,))[0] == key
    view = {"lesson": (key, number), "page to open": step.page, **step.view}

    def apply(history: History, _: object) -> Outcome:
        return Outcome(
            (history.then if is_under_way else history.with_table)(step_setup(key, number)), view=view
        )

    workspace.request(PendingChange(apply))
