"""The part of a visitor's work that is stored, as a plain value. Every result follows from it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from gainly.core.evaluation.run import Run, Setup
from gainly.core.reading.source import Source
from gainly.core.recipe.fields import NodePath
from gainly.core.recipe.schema import Recipe
from gainly.core.workbench.studies import FinishedStudy

UNDO_STEPS = 200
# Undo leads back through this many table files, while they are together no larger than this. They wait on the
# disk. It always leads back to the last table.
_MOST_TABLE_FILES = 20
_MOST_BYTES_OF_TABLES = 2_000_000_000
_BYTES_PER_STUDY_POINT = 500  # an estimate, for the memory budget


@dataclass(frozen=True)
class Step:
    """One entry of the undo history."""

    setup: Setup
    table: int  # Steps with one number belong to one opened table: one sheet of one file.
    lesson: tuple[str, int] | None = None  # the lesson under way, and the number of its step


@dataclass(frozen=True)
class History:
    """The undo history, which can span several tables. A method that changes it gives a new one."""

    steps: tuple[Step, ...]
    position: int = 0  # of the current step. Those after it can be redone.
    last_table: int = 0  # the highest `Step.table` given out so far

    @property
    def current(self) -> Step:
        return self.steps[self.position]

    @property
    def recipes_so_far(self) -> list[Recipe]:
        """The open table's recipes, from the present one back."""
        return [
            step.setup.recipe for step in self.steps[self.position :: -1] if step.table == self.current.table
        ]

    def _appended(self, step: Step) -> "History":
        """Add a step after the current one, and drop the steps that could have been redone.

        The oldest steps go too, beyond `UNDO_STEPS` of them or the limits on table files.
        """
        steps = [step]
        sources = {step.setup.source}
        for earlier in reversed(self.steps[: self.position + 1][-UNDO_STEPS:]):
            sources.add(earlier.setup.source)
            n_bytes = sum(source.size for source in sources)
            if len(sources) > _MOST_TABLE_FILES or n_bytes > _MOST_BYTES_OF_TABLES:
                break
            steps.append(earlier)
        return History(tuple(reversed(steps)), len(steps) - 1, max(self.last_table, step.table))

    def then(self, setup: Setup) -> "History":
        """The history after a change to the open table. A change that alters nothing adds no step."""
        return self if setup == self.current.setup else self._appended(replace(self.current, setup=setup))

    def in_lesson(self, lesson: tuple[str, int] | None, setup: Setup, replaces: bool = False) -> "History":
        """Record a step of a lesson, or with None the end of the lesson.

        This is a step to undo even if only the lesson's words change. With `replaces`, it overwrites the
        current step instead.
        """
        step = replace(self.current, setup=setup, lesson=lesson)
        if not replaces:
            return self._appended(step)
        return replace(self, steps=(*self.steps[: self.position], step, *self.steps[self.position + 1 :]))

    def with_table(self, setup: Setup) -> "History":
        """The history after opening a new table, which gets the next table number."""
        return self._appended(Step(setup, self.last_table + 1))

    def back_at_table(self, step: Step) -> "History":
        """The history after returning to an earlier table, whose work goes on from this step."""
        return self._appended(step)

    def can_move(self, by: int) -> bool:
        return 0 <= self.position + by < len(self.steps)

    def moved(self, by: int) -> "History":
        """The history after undoing (`by` < 0) or redoing that many steps. Out of range, it is unchanged."""
        return replace(self, position=self.position + by) if self.can_move(by) else self

    def moved_to(self, step: Step | None) -> "History":
        """The history with this very step as the current one. If it lacks the step, it is unchanged."""
        for position, known in enumerate(self.steps):
            if known is step:
                return replace(self, position=position)
        return self

    def without_neighbour(self, by: int) -> "History":
        """Delete the step before (`by` = -1) or after (1) the current one, which stays current."""
        gone = self.position + by
        return replace(
            self, steps=self.steps[:gone] + self.steps[gone + 1 :], position=min(self.position, gone)
        )


@dataclass(frozen=True)
class TableState:
    """The state that belongs to one opened table and is not part of the undo history."""

    pins: Mapping[str, Setup] = field(default_factory=dict)
    selected: NodePath = ()  # the selected node
    studies: Mapping[str, FinishedStudy] = field(default_factory=dict)
    refits: bool = False  # Predictions and exports use a tree that learned from the held-out rows too.
    model: Source | None = None  # a model file that is being looked at in place of the table
    model_table: Source | None = None  # the rows that were given to that model file
    to_predict: Source | None = None  # new rows for the table's own tree
    hides_test: bool = False  # The visitor does not want to see the test scores yet.
    has_compared_test_scores: bool = False  # The visitor has seen the test scores of differently made trees.
    # The keys of the guesses and advice that were put away. None unless the table opened on the first recipe.
    dismissed: tuple[str, ...] | None = None

    @property
    def files(self) -> list[Source]:
        """The model file and the tables to predict. The files of pins and studies are not among them."""
        return [source for source in (self.model, self.model_table, self.to_predict) if source]

    @property
    def studies_in_sight(self) -> Mapping[str, FinishedStudy]:
        """The finished studies, without those that could give away test scores that are hidden."""
        return {
            key: finished
            for key, finished in self.studies.items()
            if not (self.hides_test and finished.may_show_test_rows)
        }

    def may_have_chosen_by_test_rows(self, result: Run) -> bool:
        """Whether edits or studies have compared trees on the rows that test this run."""
        is_cross_validated = bool(result.test and len(result.test.folds) > 1)
        if self.has_compared_test_scores or (is_cross_validated and self.studies):
            return True
        return any(finished.may_show_test_rows for finished in self.studies_in_sight.values())

    def without_files(self, digests: Collection[str]) -> "TableState":
        """The state without the pins and studies that were made on one of these files."""

        def stays(setup: Setup) -> bool:
            return not any(file.digest in digests for file in setup.files)

        pins = {name: setup for name, setup in self.pins.items() if stays(setup)}
        studies = {key: finished for key, finished in self.studies.items() if stays(finished.setup)}
        return replace(self, pins=pins, studies=studies)


GUESSED = TableState(dismissed=())  # of a table that has just opened on its first recipe


@dataclass(frozen=True)
class WorkspaceState:
    """A visitor's undo history, with the state of each table that occurs in it."""

    history: History
    tables: Mapping[int, TableState] = field(default_factory=dict)  # by `Step.table`

    @classmethod
    def starting_at(cls, setup: Setup, table: TableState | None = None) -> "WorkspaceState":
        return cls(History((Step(setup, 0),)), {0: table or TableState()})

    @property
    def table(self) -> TableState:
        """The state of the table that is open."""
        return self.tables.get(self.history.current.table, TableState())

    @property
    def files(self) -> list[Source]:
        """Every file that the history, the pins, the studies and the tables' states hold."""
        setups = [step.setup for step in self.history.steps]
        other_files = []
        for table in self.tables.values():
            setups += [*table.pins.values(), *(finished.setup for finished in table.studies.values())]
            other_files += table.files
        files = [*(file for setup in setups for file in setup.files), *other_files]
        return list({id(file): file for file in files}.values())

    def holdings(self) -> Iterator[tuple[object, int]]:
        """List the files and studies that this state keeps in memory, each with its size in bytes."""
        for table in self.tables.values():
            for finished in table.studies.values():
                yield finished, _BYTES_PER_STUDY_POINT * len(finished.study.points)
        for source in self.files:
            yield source, source.bytes_in_memory

    def with_table_state(self, table: TableState) -> "WorkspaceState":
        return replace(self, tables={**self.tables, self.history.current.table: table})

    def with_history(self, history: History, tables: Mapping[int, TableState]) -> "WorkspaceState":
        """Replace the history, and drop the states of the tables that it no longer reaches.

        `tables` holds the states of the tables that come with the new history.
        """
        reachable = {step.table for step in history.steps}
        all_tables = {**self.tables, **tables}
        kept = {number: table for number, table in all_tables.items() if number in reachable}
        return WorkspaceState(history, kept)
