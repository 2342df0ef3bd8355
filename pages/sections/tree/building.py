"""Build a tree by hand: the button that starts from the root, and its scores beside the algorithm's."""

from gainly.core.evaluation.rival import Rival, algorithms_tree
from gainly.core.evaluation.run import Run
from gainly.core.explain.rival import beside_the_algorithm
from gainly.core.i18n.messages import msg
from gainly.core.workbench.classroom.lessons import hides_test
from gainly.core.workbench.edits.splits import STARTING_FROM_THE_ROOT
from gainly.core.workbench.page_state import StepByStep
from gainly.pages.controls.text import say
from gainly.pages.controls.widgets import action
from gainly.pages.sections.tree.shaping import IS_OPEN
from gainly.pages.server.session import showing_progress, workspace


def offer_to_start() -> None:
    def start() -> None:
        current = workspace()
        current.change(STARTING_FROM_THE_ROOT)
        current.update_table_state(selected=())
        current.pages.steps = StepByStep()
        current.pages.choices[IS_OPEN] = True

    about = msg("Start from the root alone, and choose every split yourself. Undo brings this tree back.")
    action("build", msg("Build by hand"), start, icon=":material/construction:", type="tertiary", help=about)


def show_scores(result: Run) -> None:
    """If the first split was chosen by hand, give the tree's score beside that of the algorithm's own."""
    tree = result.model.tree
    if not tree.forced[0]:
        return
    if tree.n_leaves == 1:
        say(msg("Choose the first split. Then select a leaf in the tree, and split that."))
        return
    current = workspace()

    def work() -> Rival:
        with showing_progress() as progress:
            return algorithms_tree(result, current.cache, progress)

    rival = current.pages.results.rival.get(result.setup, work)
    say(beside_the_algorithm(result, rival, shows_test=not hides_test(current)))
