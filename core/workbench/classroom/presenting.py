"""Where a presenter's two keys lead: to a question's answer, through a tree's growth, and between steps."""

from gainly.core.workbench.classroom.lessons import move_in_lesson, place_in_lesson, step_under_way
from gainly.core.workbench.growth import move_in_growth, n_splits, splits_made
from gainly.core.workbench.workspace import Workspace

_MOST_SPLITS_IN_A_STEP = 10  # After so many, the keys leave a step whose tree is still growing.


def _stages_within_reach(workspace: Workspace) -> range:
    """The numbers of splits that the keys go through, before they leave the lesson's step."""
    n_all = n_splits(workspace)
    place = place_in_lesson(workspace)
    under_way = step_under_way(workspace)
    if not (place and under_way):
        return range(n_all + 1)
    _, number = place
    lesson, step = under_way
    first = step.growth or 0
    last = min(n_all, first + _MOST_SPLITS_IN_A_STEP)
    for following in lesson.steps[number + 1 : number + 2]:
        is_same_tree = (following.table, following.recipe) == (step.table, step.recipe)
        if is_same_tree and following.growth is not None and following.growth > first:
            last = min(last, following.growth - 1)  # The next step shows that split, with its own words.
    return range(first, last + 1)


def _can_grow(workspace: Workspace, page: str, by: int) -> bool:
    is_stepping = page == "tree" and workspace.pages.steps.is_on
    return is_stepping and splits_made(workspace) + by in _stages_within_reach(workspace)


def _has_answer_to_show(workspace: Workspace) -> bool:
    under_way = step_under_way(workspace)
    return bool(under_way and str(under_way[1].answer)) and not workspace.pages.shows_answer


def can_go_on(workspace: Workspace, page: str) -> bool:
    """Whether there is anything further for the forward key to show."""
    place = place_in_lesson(workspace)
    under_way = step_under_way(workspace)
    has_next_step = bool(place and under_way and place[1] + 1 < len(under_way[0].steps))
    return has_next_step or _has_answer_to_show(workspace) or _can_grow(workspace, page, 1)


def go_on(workspace: Workspace, page: str) -> None:
    """Show the answer to the step's question, or else the next split, or else the lesson's next step."""
    if _has_answer_to_show(workspace):
        workspace.pages.shows_answer = True
    elif _can_grow(workspace, page, 1):
        move_in_growth(workspace, 1)
    else:
        move_in_lesson(workspace, 1)


def go_back(workspace: Workspace, page: str) -> None:
    """Take back the last split, or else hide the answer, or else go to the lesson's step before."""
    if _can_grow(workspace, page, -1):
        move_in_growth(workspace, -1)
    elif workspace.pages.shows_answer and place_in_lesson(workspace):
        workspace.pages.shows_answer = False
    else:
        move_in_lesson(workspace, -1)
