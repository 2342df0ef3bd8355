"""A student's way through the questions about one table."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from gainly.core.evaluation.run import Run, Setup, run
from gainly.core.explain.working.steps import forcing
from gainly.core.i18n.messages import Message, msg
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.schema import changed
from gainly.core.support import limits
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.teaching.exercises import price_of_a_leaf, unpruned_tree
from gainly.core.teaching.questions import Question, questions

CAUSE, HINT, WORKED = 1, 2, 3  # What a student gets after so many wrong answers.
_HELP = "help"
_NEXT = "next"
_PRICE_OF_A_LEAF = 1.2  # in errors. With it, a split must save more than one to stay.
_ROUNDING = {2: 0.0105}  # by the decimals typed: what rounding on the way can add up to
_FINE_ROUNDING = 0.0025
_NUMBER = re.compile(r"(-?(?:\d{1,9}(?:\.(\d{0,20}))?|\.(\d{1,20})))(?:/(\d{1,9}(?:\.\d{1,20})?))?", re.ASCII)


def check_practicable(result: Run) -> None:
    if not result.model.classes:
        raise GainlyError(msg("Practice needs a table with classes to predict."))
    limits.PRACTICE_ROWS.check(len(result.kept.rows))
    limits.PRACTICE_COLUMNS.check(len(result.model.features))


def practice_setup(setup: Setup, algorithm: str, cache: StageCache) -> Setup:
    """A setup that uses all the rows, grows as in the books, and prunes in a way that can be done by hand."""
    params = setup.recipe.tree
    plain: Changes = {(key,): None for key in ("weight", "class_weights", "costs", "threshold")}
    tree = params.only("validation", "max_depth", "prune_ties").as_dict() | unpruned_tree(algorithm)
    setup = Setup(
        setup.source, changed(setup.recipe, {**plain, ("tree",): tree, ("evaluate",): {"method": "training"}})
    )
    grown = run(setup, cache).model.tree
    errors = float(grown.errors[0])
    price = price_of_a_leaf(grown) or _PRICE_OF_A_LEAF
    pruning = (
        {"prune": "reduced_error"}
        if params.validation
        else {"prune": "cp", "cp": min(1.0, price / (errors or 1))}
    )
    return replace(setup, recipe=changed(setup.recipe, {("tree",): tree | pruning}))


def _typed(text: str) -> tuple[float, float]:
    """The number, and how far off its rounding may leave it."""
    plain = (
        unicodedata.normalize("NFKC", text)
        .replace("−", "-")
        .replace(",", ".")
        .replace("。", ".")
        .replace(" ", "")
    )
    if not (match := _NUMBER.fullmatch(plain)) or not float(match[4] or 1):
        raise GainlyError(
            msg("{text:q} is not a number. Type one such as 0.247, or a fraction such as 9/14.", text=text)
        )
    decimals = 0 if match[4] else len(match[2] or match[3] or "")
    return float(match[1]) / float(match[4] or 1), _ROUNDING.get(decimals, _FINE_ROUNDING)


def judged(question: Question, given: str) -> tuple[bool, Message | None]:
    """Whether the given answer is right and, if it is not, the likely cause."""
    if isinstance(question.answer, tuple):
        return given in question.answer, next(
            (cause for wrong, cause in question.mistakes if wrong == given), None
        )
    number, slack = _typed(given)
    off = abs(number - question.answer)
    slips = sorted(
        ((abs(number - float(wrong)), cause) for wrong, cause in question.mistakes), key=lambda slip: slip[0]
    )
    nearest, cause = slips[0] if slips else (math.inf, None)
    # Within plain rounding it is right. A little further off, it is right unless a known mistake fits better.
    if off <= slack / 2 or off <= min(slack, nearest):
        return True, None
    if nearest > slack and off < 0.05:
        return False, msg("That is close. Keep three decimals in every step.")
    return False, cause if nearest <= slack else None


class Practice:
    """Its `moves` hold no words of the table, so they can be stored, and played again in another language."""

    def __init__(self, setup: Setup, cache: StageCache, moves: Sequence[object] = ()) -> None:
        self.moves: list[str | int] = []
        self.setup = setup
        self._cache = cache
        self.run = run(setup, cache)
        self.questions = questions(self.run)
        self.position = 0
        self.right_at_once = 0
        self.wrong_answers = 0
        self.cause: Message | None = None
        self.last: Question | None = None  # if it has just been answered rightly
        with suppress(GainlyError, IndexError):  # Stored moves may be damaged.
            for move in moves:
                self._play(move)

    def _play(self, move: object) -> None:
        if move in (_HELP, _NEXT):
            self.ask_for_help() if move == _HELP else self.move_on()
        elif self.question:
            self.answer(list(self.question.choices)[move] if isinstance(move, int) else str(move))

    @property
    def question(self) -> Question | None:
        return self.questions[self.position] if self.position < len(self.questions) else None

    def move_on(self) -> None:
        self.moves.append(_NEXT)
        self._next_question()

    def _next_question(self) -> None:
        self.position = self.position + 1
        self.wrong_answers = 0
        self.cause = None
        self.last = None

    def ask_for_help(self) -> None:
        self.moves.append(_HELP)
        self.wrong_answers = max(self.wrong_answers + 1, HINT)
        self.cause = None
        self.last = None

    def answer(self, given: str) -> None:
        if (question := self.question) is None:
            return
        is_right, cause = judged(question, given)
        self.moves.append(list(question.choices).index(given) if given in question.choices else given[:80])
        if not is_right:
            self.wrong_answers = self.wrong_answers + 1
            self.cause = cause
            self.last = None
            return
        self.right_at_once += not self.wrong_answers
        working = question.working
        if question.chooses_split and working and given != working.model.split(working.node).feature.name:
            # The other side of a tie. The tree follows the student, and the questions so far stay as they
            # were.
            recipe = changed(self.run.recipe, forcing(self.run.fit, working.model, working.node, given, None))
            self.run = run(replace(self.setup, recipe=recipe), self._cache)
            self.questions = questions(self.run)
        self._next_question()
        self.last = question
