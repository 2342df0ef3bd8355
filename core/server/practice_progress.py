"""A student's moves in each exercise. They belong to the visitor, and not to a tab or a language."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from gainly.core.evaluation.run import Setup
from gainly.core.server.storage import VisitorStorage
from gainly.core.support.errors import GainlyError
from gainly.core.support.fingerprints import digest
from gainly.core.teaching.exercises import Exercise

_EXERCISES_KEPT = 50
_MOVES_KEPT = 2_000


def progress_key(exercise: Exercise, table: Setup | None) -> str:
    """Name a generated exercise or, with a `table`, the practice of an algorithm on it."""
    basis = (
        (table.source.digest, table.recipe.cache_key, exercise.algorithm)
        if table
        else (*exercise.link.items(),)
    )
    return digest(basis).hex()[:32]


@dataclass
class PracticeProgress:
    storage: VisitorStorage | None
    _in_this_tab: dict[str, list[object]] = field(default_factory=dict)

    def moves(self, key: str) -> list[object]:
        if key not in self._in_this_tab:
            stored = self.storage.practice.get(key) if self.storage else None
            self._in_this_tab[key] = stored if isinstance(stored, list) else []
        return self._in_this_tab[key]

    def keep(self, key: str, moves: list[object]) -> None:
        def updated(stored: dict[str, Any]) -> dict[str, Any]:
            others = [entry for entry in stored.items() if entry[0] != key]
            return dict([*others[-_EXERCISES_KEPT:], (key, moves[:_MOVES_KEPT])])

        if moves != self.moves(key):
            self._in_this_tab[key] = moves
            if self.storage:
                with suppress(GainlyError):  # The log has it, and the practice goes on in this tab.
                    self.storage.save_practice(updated)
