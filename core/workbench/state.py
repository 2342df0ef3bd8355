"""The part of a visitor's work that is stored, as a plain value. Every result follows from it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from gainly.core.evaluation.run import Setup
from gainly.core.reading.sheet import Source
from gainly.core.recipe.fields import NodePath
from gainly.core.recipe.schema import Recipe
from gainly.core.workbench.studies import Finished

UNDO_STEPS = 200
_TABLE_FILES = 2  # Undo leads back to the last table. More would keep every upload in memory.


@dataclass(frozen=True)
class Step:
    setup: Setup
    table: int  # Steps with one number belong to one opened table: one sheet of one file.
    lesson: tuple[str, int] | None = None  # the lesson under way, and the number of its step


@dataclass(frozen=True)
class History:
    steps: tuple[Step, ...]
    position: int = 0
    last_table: int = 0

    @property
    def current(self) -> Step:
        return self.steps[self.position]

    @property
    def recipes_so_far(self) -> list[Recipe]:
        """The open table's recipes, from the present one back."""
        return [
            step.setup.recipe for step in self.steps[self.position :: -1] if step.table == self.current.table
        ]

    def _then(self, step: Step) -> "History":
        steps = [step]
        sources = {step.setup.source}
        for earlier in reversed(self.steps[: self.position + 1][-UNDO_STEPS:]):
            sources.add(earlier.setup.source)
            if len(sources) > _TABLE_FILES:
                break
            steps.append(earlier)
        return History(tuple(reversed(steps)), len(steps) - 1, max(self.last_table, step.table))

    def then(self, setup: Setup) -> "History":
        """The history after a change to the open table. A change that alters nothing adds no step."""
        return self if setup == self.current.setup else self._then(replace(self.current, setup=setup))

    def in_lesson(self, lesson: tuple[str, int] | None, setup: Setup, replaces: bool = False) -> "History":
        """The history at a step of a lesson. It is a step to undo even if only the words change."""
        step = replace(self.current, setup=setup, lesson=lesson)
        if not replaces:
            return self._then(step)
        return replace(self, steps=(*self.steps[: self.position], step, *self.steps[self.position + 1 :]))

    def with_table(self, setup: Setup) -> "History":
        return self._then(Step(setup, self.last_table + 1))

    def back_at_table(self, step: Step) -> "History":
        """The history after returning to an earlier table, whose work goes on from this step."""
        return self._then(step)

    def can_move(self, by: int) -> bool:
        return 0 <= self.position + by < len(self.steps)

    def moved(self, by: int) -> "History":
        return replace(self, position=self.position + by) if self.can_move(by) else self

    def moved_to(self, step: Step | None) -> "History":
        return next((replace(self, position=i) for i, known in enumerate(self.steps) if known is step), self)

    def without_neighbour(self, by: int) -> "History":
        gone = self.position + by
        return replace(
            self, steps=self.steps[:gone] + self.steps[gone + 1 :], position=min(self.position, gone)
        )


@dataclass(frozen=True)
class TableState:
    """The state that belongs to one opened table and is not part of the undo history."""

    pins: Mapping[str, Setup] = field(default_factory=dict)
    selected: NodePath = ()
    studies: Mapping[str, Finished] = field(default_factory=dict)
    refits: bool = False  # Predictions and exports use a tree that learned from the held-out rows too.
    model: Source | None = None  # a model file that is being looked at in place of the table...
    model_table: Source | None = None  # ...and the rows that it was given
    to_predict: Source | None = None  # new rows for the table's own tree

    @property
    def files(self) -> list[Source]:
        """The files that it holds beside those of its pins and studies."""
        return [source for source in (self.model, self.model_table, self.to_predict) if source]

    def without_files(self, digests: Collection[str]) -> "TableState":
        """The state without the pins and studies that were made on one of these files."""

        def stays(setup: Setup) -> bool:
            return not any(file.digest in digests for file in setup.files)

        pins = {name: setup for name, setup in self.pins.items() if stays(setup)}
        studies = {key: finished for key, finished in self.studies.items() if stays(finished.setup)}
        return replace(self, pins=pins, studies=studies)


@dataclass(frozen=True)
class WorkspaceState:
    history: History
    tables: Mapping[int, TableState] = field(default_factory=dict)

    @classmethod
    def starting_at(cls, setup: Setup, table: TableState | None = None) -> "WorkspaceState":
        return cls(History((Step(setup, 0),)), {0: table or TableState()})

    @property
    def table(self) -> TableState:
        return self.tables.get(self.history.current.table, TableState())

    def holdings(self) -> Iterator[tuple[object, int]]:
        """The files and the studies that it keeps in memory, with their bytes."""
        setups = [step.setup for step in self.history.steps]
        for table in self.tables.values():
            setups += [*table.pins.values(), *(finished.setup for finished in table.studies.values())]
            yield from ((source, len(source.content)) for source in table.files)
            yield from ((finished, 500 * len(finished.study.points)) for finished in table.studies.values())
        for source in {id(file): file for setup in setups for file in setup.files}.values():
            yield source, len(source.content)

    def with_table_state(self, table: TableState) -> "WorkspaceState":
        return replace(self, tables={**self.tables, self.history.current.table: table})

    def with_history(self, history: History, tables: Mapping[int, TableState]) -> "WorkspaceState":
        """The state with another history. `tables` holds the states of the tables that come with it."""
        reachable = {step.table for step in history.steps}
        return WorkspaceState(
            history, {key: table for key, table in {**self.tables, **tables}.items() if key in reachable}
        )
