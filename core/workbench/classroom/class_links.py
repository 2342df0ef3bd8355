"""The link by which a class joins a teacher. It holds all that it needs, so it outlasts the server."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from gainly.core.evaluation.run import Setup
from gainly.core.recipe.fields import one_of
from gainly.core.support.documents import Part, validated
from gainly.core.teaching.lessons import PAGES, LessonStep
from gainly.core.teaching.views import View
from gainly.core.workbench.classroom.course import setup_of_step
from gainly.core.workbench.classroom.lessons import place_in_lesson, step_under_way
from gainly.core.workbench.classroom.views import changed_setup, open_view, table_state_for, view_of
from gainly.core.workbench.opening.samples import Sample
from gainly.core.workbench.page_state import PageState, StepByStep
from gainly.core.workbench.pending import Outcome, PendingChange
from gainly.core.workbench.saving.packing import INVALID_LINK, packed, unpacked
from gainly.core.workbench.state import History, Step, TableState
from gainly.core.workbench.workspace import Workspace


class _Screen(Part):
    """What the parameter `view` of a link holds."""

    page: Annotated[str, one_of(PAGES)] = PAGES[0]
    growth: Annotated[int, Field(ge=0)] | None = None  # the splits made, under Step by step
    view: View = View()


def shareable_sample(workspace: Workspace) -> Sample | None:
    """The sample or course's table that is open, or None if the class would need a file that it lacks."""
    sample = workspace.sample
    return sample if sample and workspace.run.setup.test in (None, sample.setup.test) else None


def _screen_of(workspace: Workspace, page: str, base: Setup) -> _Screen:
    steps = workspace.pages.steps
    growth = steps.splits if steps.is_on else None
    return _Screen(page=page if page in PAGES else PAGES[0], growth=growth, view=view_of(workspace, base))


def _is_as_the_step_opens(screen: _Screen, step: LessonStep, usual_column: str | None) -> bool:
    """Whether nothing has changed since a step opened, but for a page's own choice of a column."""
    view = step.view
    if "column" not in view.choices and screen.view.choices.get("column") == usual_column and usual_column:
        view = view.model_copy(update={"choices": view.choices | {"column": usual_column}})
    is_same_view = screen.view.as_short_dict() == view.as_short_dict()
    return is_same_view and (screen.page, screen.growth) == (step.page, step.growth)


def class_link(workspace: Workspace, sample: Sample, page: str) -> dict[str, str]:
    """The parameters of an address that shows a class what is on screen.

    It names the lesson's step or the sample, and adds only what differs from that.
    """
    place = place_in_lesson(workspace)
    under_way = step_under_way(workspace)
    if place and under_way:
        lesson, number = place
        _, step = under_way
        parameters = {"lesson": lesson, "step": str(number + 1)}
    else:
        step = LessonStep(0, table=sample.key)
        parameters = {"sample": sample.key}
    screen = _screen_of(workspace, page, setup_of_step(step))
    if _is_as_the_step_opens(screen, step, workspace.usual_column):
        return parameters
    return parameters | {"view": packed(screen.model_dump(mode="json", exclude_defaults=True))}


def open_linked_view(workspace: Workspace, parameters: Mapping[str, str], base: Setup) -> None:
    """Queue the opening of what a link's `view` holds. `base` is the setup of its sample or lesson's step."""
    screen = validated(_Screen, unpacked(parameters["view"]), INVALID_LINK)
    setup = changed_setup(base, screen.view.changes)

    def set_up_pages(pages: PageState) -> None:
        open_view(screen.view, setup.recipe.target, pages)
        pages.page_to_open = screen.page
        pages.steps = StepByStep.after(screen.growth)

    def apply(history: History, _: object) -> Outcome:
        # The history starts anew, so that no score is compared with that of a tree which nobody saw.
        number = history.last_table + 1
        history = History((Step(setup, number, history.current.lesson),), last_table=number)
        table = table_state_for(screen.view, base, TableState())
        return Outcome(history, tables={number: table}, set_up_pages=set_up_pages)

    workspace.request(PendingChange(apply))
