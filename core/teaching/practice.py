"""A student's way through the questions about one table."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from gainly.core.evaluation.run import Run, Setup, run
from gainly.core.explain.working.steps import changes_to_force
from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.parameters import Forced
from gainly.core.recipe.schema import changed
from gainly.core.support import limits
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.teaching.exercises import price_of_a_leaf, unpruned_tree
from gainly.core.teaching.format_1 import migrated_move
from gainly.core.teaching.marking import judge_answer
from gainly.core.teaching.questions import Question, questions

# After so many wrong answers, a student is given the likely cause, a hint, and the worked step.
CAUSE = 1
HINT = 2
WORKED = 3
# The two moves that are not answers.
_HELP = "help"
_NEXT = "next"
_LONGEST_STORED_ANSWER = 80  # characters
_PRICE_OF_A_LEAF = 1.2  # in errors. With it, a split must save more than one to stay.


def check_practicable(result: Run) -> None:
    """Refuse a run that cannot be practised by hand: a regression, or too large a table."""
    if not result.model.classes:
        raise GainlyError(msg("Practice needs a table with classes to predict."))
    limits.PRACTICE_ROWS.check(len(result.kept.rows))
    limits.PRACTICE_COLUMNS.check(len(result.model.features))


def practice_setup(setup: Setup, algorithm: str, cache: StageCache) -> Setup:
    """A setup that uses all the rows, grows as in the books, and prunes in a way that can be done by hand."""
    params = setup.recipe.tree
    unweighted: Changes = {(key,): None for key in ("weight", "class_weights", "costs", "threshold")}
    tree = params.only("validation", "max_depth", "prune_ties").as_dict() | unpruned_tree(algorithm)
    setup = Setup(
        setup.source,
        changed(setup.recipe, {**unweighted, ("tree",): tree, ("evaluate",): {"method": "training"}}),
    )
    grown = run(setup, cache).model.tree
    root_errors = float(grown.errors[0])
    price = price_of_a_leaf(grown) or _PRICE_OF_A_LEAF
    pruning: dict[str, object]
    if params.validation:
        pruning = {"prune": "reduced_error"}
    else:  # cp is the price of a leaf as a share of the root's errors.
        pruning = {"prune": "cp", "cp": min(1.0, price / (root_errors or 1))}
    return replace(setup, recipe=changed(setup.recipe, {("tree",): tree | pruning}))


class Practice:
    """One student's progress through the questions about a table, starting after the given `moves`.

    A move is a typed number, the position of a choice, a request for help, or moving on. Moves hold no words
    of the table, so they can be stored, and played again in another language. `is_format_1` says that they
    were stored in that format.
    """

    def __init__(
        self, setup: Setup, cache: StageCache, moves: Sequence[object] = (), is_format_1: bool = False
    ) -> None:
        self.moves: list[str | int] = []
        self.setup = setup
        self._cache = cache
        self.run = run(setup, cache)
        self.questions = questions(self.run)
        self.position = 0  # of the open question
        self.right_at_once = 0  # the questions that were answered rightly at the first try, without help
        self.wrong_answers = 0  # to the open question. Asking for help raises it too.
        self.cause: Message | None = None  # the likely cause of the latest wrong answer
        self.last: Question | None = None  # the previous question, if it has just been answered rightly
        with suppress(GainlyError, IndexError):  # Stored moves may be damaged.
            for move in moves:
                self._play(move, is_format_1)

    def _play(self, move: object, is_format_1: bool) -> None:
        if move == _HELP:
            self.ask_for_help()
        elif move == _NEXT:
            self.move_on()
        elif self.question and isinstance(move, int):
            self.answer(list(self.question.choices)[move])
        elif self.question:
            self.answer(migrated_move(self.question, str(move)) if is_format_1 else str(move))

    @property
    def question(self) -> Question | None:
        """The open question, or None when all are done."""
        return self.questions[self.position] if self.position < len(self.questions) else None

    def move_on(self) -> None:
        self.moves.append(_NEXT)
        self._next_question()

    def _next_question(self) -> None:
        self.position += 1
        self.wrong_answers = 0
        self.cause = None
        self.last = None

    def ask_for_help(self) -> None:
        """Go on to the hint or, if that is already shown, to the worked step."""
        self.moves.append(_HELP)
        self.wrong_answers = max(self.wrong_answers + 1, HINT)
        self.cause = None
        self.last = None

    def answer(self, given: str) -> None:
        """Judge an answer to the open question: a typed number, or a choice's key. A right one moves on."""
        question = self.question
        if question is None:
            return
        is_right, cause = judge_answer(question, given)
        if given in question.choices:
            self.moves.append(list(question.choices).index(given))
        else:
            self.moves.append(given[:_LONGEST_STORED_ANSWER])
        if not is_right:
            self.wrong_answers += 1
            self.cause = cause
            self.last = None
            return
        if self.wrong_answers == 0:
            self.right_at_once += 1
        working = question.working
        if question.chooses_split and working and given != working.model.split(working.node).feature.name:
            # The student chose the other side of a tie. The tree follows them, and the questions so far stay
            # as they were.
            forcing = changes_to_force(self.run.fit, working.model, working.node, Forced(column=given))
            recipe = changed(self.run.recipe, forcing)
            self.run = run(replace(self.setup, recipe=recipe), self._cache)
            self.questions = questions(self.run)
        self._next_question()
        self.last = question
