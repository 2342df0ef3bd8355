"""A student's moves in each exercise. They belong to the visitor, and not to a tab or a language."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gainly.core.evaluation.run import Setup
from gainly.core.server.storage import PRACTICE, VisitorStorage
from gainly.core.support.errors import GainlyError
from gainly.core.support.fingerprints import digest
from gainly.core.teaching.exercises import Exercise, Solved, drawn_tables, generate_exercise
from gainly.core.teaching.ties import has_tie

_FORMAT = 2
_EXERCISES_KEPT = 50
_MOVES_KEPT = 2_000  # of each exercise


def progress_key(exercise: Exercise, table: Setup | None) -> str:
    """The key under which a student's moves are stored.

    It stands for a generated exercise or, with a `table`, for practising the exercise's algorithm on that.
    """
    identity: tuple[object, ...]
    if table:
        identity = (table.source.digest, table.recipe.cache_key, exercise.algorithm)
    else:
        identity = tuple(exercise.link.items())
    return digest(identity).hex()[:32]


class Moves(NamedTuple):
    """The stored moves in one exercise."""

    moves: list[object]
    is_format_1: bool = False  # They have yet to be migrated: see teaching/format_1.py.


def _parse_moves(stored: object) -> Moves:
    match stored:
        case list(moves):
            return Moves(moves, is_format_1=True)
        case {"moves": list(moves)}:
            return Moves(moves)
    return Moves([])


@dataclass
class PracticeProgress:
    """A student's moves by `progress_key`: in this tab, and in the storage if there is one."""

    storage: VisitorStorage | None
    _in_this_tab: dict[str, Moves] = field(default_factory=dict)

    def moves(self, key: str) -> Moves:
        if key not in self._in_this_tab:
            stored = self.storage.document(PRACTICE).get(key) if self.storage else None
            self._in_this_tab[key] = _parse_moves(stored)
        return self._in_this_tab[key]

    def resumed(self, exercise: Exercise, secret: str | None = None) -> tuple[Solved, str]:
        """Give a generated exercise's table, and the key of the moves on it.

        Format 1 set the first table that was drawn, even with a tie. Whoever has begun on that one keeps it.
        """
        key = progress_key(exercise, None)
        first_drawn = next(drawn_tables(exercise, secret))
        if self.moves(key).moves or not has_tie(first_drawn.run, exercise.disagree):
            return first_drawn, key
        return generate_exercise(exercise, secret), f"{key} redrawn"

    def keep(self, key: str, moves: list[object]) -> None:
        """Record all the moves of one exercise. The storage drops the exercises changed longest ago."""

        def updated(stored: dict[str, Any]) -> dict[str, Any]:
            others = [(other, its_moves) for other, its_moves in stored.items() if other != key]
            own = {"format": _FORMAT, "moves": moves[:_MOVES_KEPT]}
            return dict([*others, (key, own)][-_EXERCISES_KEPT:])

        if Moves(moves) != self.moves(key):
            self._in_this_tab[key] = Moves(moves)
            if self.storage:
                with suppress(GainlyError):  # The log has it, and the practice goes on in this tab.
                    self.storage.save_document(PRACTICE, updated)
