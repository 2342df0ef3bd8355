"""What the teacher sees is what the class gets: through a link, a lesson's step, and Present."""

import pytest

from gainly.core.server.lesson_drafts import KeptDraft
from gainly.core.support.cache import StageCache
from gainly.core.teaching.lessons import parse_lesson
from gainly.core.workbench.classroom import course
from gainly.core.workbench.classroom.class_links import class_link
from gainly.core.workbench.classroom.drafts import LessonDraft, step_on_screen
from gainly.core.workbench.classroom.lessons import place_in_lesson, show_step
from gainly.core.workbench.classroom.presenting import can_go_on, go_back, go_on
from gainly.core.workbench.growth import go_to_stage, scored_so_far
from gainly.core.workbench.page_state import Folds, StepByStep
from gainly.core.workbench.pins import pin_classic_algorithms
from gainly.core.workbench.saving.links import workspace_for_link
from gainly.core.workbench.saving.packing import packed
from gainly.core.workbench.shown_tree import ShownTree

CACHE = StageCache(10**8)
CHOICES = {
    "part of the working": "pruning",
    "show pruned": True,
    "column": "Sex",
    "second run": "CART, pruned",
}


def opened(**parameters):
    workspace = workspace_for_link(CACHE, parameters)
    workspace.apply_pending()
    return workspace


def screen_of(workspace):
    table = workspace.state.table
    pages = workspace.pages
    choices = {key: pages.choices.get(key) for key in CHOICES}
    return (
        workspace.run.setup,
        table.selected,
        table.pins,
        table.hides_test,
        choices,
        pages.drawing,
        pages.folds,
    )


@pytest.fixture(params=[{"sample": "titanic"}, {"lesson": "overfitting", "step": "3"}], ids=str)
def teacher(request):
    workspace = opened(**request.param)
    workspace.change(
        {("tree", "max_depth"): 3, ("columns", "Sex"): {"label": "sex"}, ("tree", "validation"): None}
    )
    workspace.apply_pending()
    pin_classic_algorithms(workspace)
    path = workspace.run.model.path_to(2)
    workspace.update_table_state(selected=path, hides_test=True)
    workspace.pages.choices.update(CHOICES)
    workspace.pages.drawing.layout = "sideways"
    workspace.pages.folds["main"] = Folds({"a card": 0}, path)
    return workspace


def test_the_link_holds_the_whole_screen_and_needs_no_server(teacher):
    student = opened(**class_link(teacher, teacher.sample, "tree"))
    assert screen_of(student) == screen_of(teacher)
    assert (student.pages.page_to_open, place_in_lesson(student)) == ("tree", place_in_lesson(teacher))
    assert (student.problem, student.previous) == (None, None)


def test_a_step_holds_the_whole_screen_and_its_words_stay_words(teacher):
    words = "Look.\npage: two\n## Not a step\nview: {1}"
    text = step_on_screen(teacher, teacher.sample, "tree", words, "Why $x$?", "Because.")
    (step,) = parse_lesson(LessonDraft(steps=(text,)).file_text("Mine")).steps
    assert str(step.text).replace("\u2060", "").split() == words.split()
    assert (step.page, str(step.question), str(step.answer)) == ("tree", "Why $x$?", "Because.")
    student = opened()
    show_step(student, step)
    student.apply_pending()
    assert screen_of(student) == screen_of(teacher)


def test_an_untouched_step_or_table_has_a_short_address():
    teacher = opened(lesson="bins", step="2")
    assert class_link(teacher, teacher.sample, "explore") == {"lesson": "bins", "step": "2"}
    teacher = opened(sample="adult")
    teacher.pages.choices["column"] = teacher.usual_column  # as the page notes it
    assert class_link(teacher, teacher.sample, "explore") == {"sample": "adult"}
    teacher.change({("tree", "max_depth"): 2})
    teacher.apply_pending()
    assert len(class_link(teacher, teacher.sample, "explore")["view"]) < 150


@pytest.mark.parametrize(
    "view",
    [
        "cut-off",
        packed({"page": "nowhere"}),
        packed({"view": {"changes": {"recipe": {"tree": 3}}}}),
        packed({"view": {"changes": {"recipe": {"target": "nothing"}}}}),
        packed({"view": {"drawing": {"layout": "round"}}}),
    ],
)
def test_a_damaged_view_is_refused_and_the_sample_opens(view):
    student = opened(sample="weather", view=view)
    assert (student.problem is not None, student.run.setup) == (True, student.sample.setup)


def test_a_line_that_starts_with_view_is_still_words_in_format_1():
    (step,) = parse_lesson("# Old\nformat: 1\n## Step\nview: the tree from above").steps
    assert str(step.text) == "view: the tree from above"


def test_a_draft_outlasts_its_tab_and_its_steps_can_be_moved_and_removed(storage):
    first_tab = KeptDraft(storage.of_visitor("teacher"))
    for text in "abc":
        first_tab.change(lambda draft, text=text: draft.with_step(text))
    storage.sweep(at_once=True)
    reloaded = KeptDraft(storage.of_visitor("teacher"))
    reloaded.change(lambda draft: draft.with_step_moved(2, -1).without_step(0))
    assert (first_tab.draft.steps, KeptDraft(storage.of_visitor("other")).draft.steps) == (("c", "b"), ())


GROWING = """# Growing
table: titanic
## Step
page: tree
growth: 0
question: Which?
answer: That one.
## Step
page: tree
growth: 2
recipe: {"target": "Survived", "drop": ["Name", "Ticket"], "tree": {"algorithm": "cart", "prune": "none"}}
## Step
page: tree
growth: 4
recipe: {"target": "Survived", "drop": ["Name", "Ticket"], "tree": {"algorithm": "cart", "prune": "none"}}
## Step
"""


def test_the_keys_go_through_answers_and_growth_and_leave_every_step(monkeypatch):
    served = course.Course(lessons={"growing": parse_lesson(GROWING)})
    monkeypatch.setattr(course, "served_course", lambda: served)
    teacher = opened(lesson="growing")

    def place():
        teacher.apply_pending()
        return place_in_lesson(teacher)[1], teacher.pages.steps.splits, teacher.pages.shows_answer

    seen = [place()]
    while can_go_on(teacher, "tree"):
        go_on(teacher, "tree")
        seen.append(place())
    assert seen[:3] == [(0, 0, False), (0, 0, True), (0, 1, True)]
    assert [splits for step, splits, _ in seen if step == 1] == [2, 3]
    assert [splits for step, splits, _ in seen if step == 2] == list(range(4, 15))
    assert seen[-1] == (3, 0, False)
    for expected in (2, 1, 0, 0):
        go_back(teacher, "tree")
        assert place()[0] == expected


@pytest.mark.parametrize("sample", ["titanic", "adult", "cars"])
def test_step_by_step_scores_the_tree_so_far(sample):
    workspace = opened(sample=sample)
    workspace.change({("tree",): {"algorithm": "cart", "prune": "none", "max_depth": 2}})
    workspace.apply_pending()
    workspace.pages.steps = StepByStep(is_on=True)
    finished = ShownTree.of_run(workspace.run, None)
    baseline = finished.scored.baseline
    first_leaf = scored_so_far(workspace, finished)
    assert first_leaf.model.tree.n_leaves == 1
    assert first_leaf.scored.score == pytest.approx(getattr(baseline, "rmse", baseline))
    go_to_stage(workspace, 99)
    grown = scored_so_far(workspace, finished)
    assert {key: scored.score for key, scored in grown.scores.items()} == pytest.approx(
        {key: scored.score for key, scored in finished.scores.items()}
    )
