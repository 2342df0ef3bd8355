"""One visitor's state with its results. A change is pending until it has trained, or has been refused."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from gainly.core.evaluation.comparing import Pin
from gainly.core.evaluation.run import Run, Setup, run
from gainly.core.i18n.messages import Message
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.purposes import purpose_of
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support.cache import StageCache
from gainly.core.support.documents import first_complaint
from gainly.core.support.errors import GainlyError, error_message_of
from gainly.core.support.progress import Progress, silently
from gainly.core.support.typed_numbers import AmbiguousNumbers
from gainly.core.workbench.handover import Handover
from gainly.core.workbench.opening.carrying_over import without_stale_test_pruning
from gainly.core.workbench.opening.quick_tree import quick_recipe
from gainly.core.workbench.opening.samples import Sample, first_sample, sample_of
from gainly.core.workbench.opening.waiting_files import WaitingFiles
from gainly.core.workbench.page_state import Holding, PageState
from gainly.core.workbench.pending import Outcome, PendingChange, expected_history, train_changes
from gainly.core.workbench.shown_tree import OpenedModel, opened_model
from gainly.core.workbench.state import History, TableState, WorkspaceState

_KEYS_THAT_SHAPE_A_TREE = (
    "tree",
    "columns",
    "other_columns",
    "drop",
    "derived",
    "class_weights",
    "costs",
    "threshold",
    "sensitivity",
)


@dataclass(frozen=True)
class Problem:
    """Why an input or a change was refused."""

    message: Message
    control: str | None = None  # the key of the control that it came from, where it is to be shown
    readings: Sequence[str] = ()  # to choose among, if what was typed is ambiguous


def _are_rivals(first: Run, second: Run) -> bool:
    """Whether two runs have test scores for one task, from trees that were made in different ways."""
    one = first.recipe
    other = second.recipe
    is_same_task = (one.target, one.task, purpose_of(one)) == (other.target, other.task, purpose_of(other))
    is_made_differently = any(getattr(one, key) != getattr(other, key) for key in _KEYS_THAT_SHAPE_A_TREE)
    return bool(first.test and second.test) and is_same_task and is_made_differently


class Workspace:
    """One visitor's work in one tab: the stored state, its trained run and what the pages remember.

    Methods such as `change` and `undo` only queue a change. `apply_pending` trains it.
    """

    def __init__(
        self, cache: StageCache, state: WorkspaceState | None = None, progress: Progress = silently
    ) -> None:
        self.cache = cache
        self.state = state or WorkspaceState.starting_at(first_sample().setup)
        self._run: Run | None = run(self.state.history.current.setup, cache, progress)
        self._pins = self._trained_pins(self.state, {}, progress)
        self.previous: Pin | None = None  # the run before the last change
        self.problem: Problem | None = None
        self.notices: Sequence[Message] = ()  # what to tell the visitor about the last change
        self.asks_for_target = False  # The visitor has yet to say which column to predict.
        self.waiting = WaitingFiles()
        self.opened = self._opened_model_of(self.state.table)  # a model file, shown in place of the table
        self.handover: Handover | None = None
        # Whether the kernels of the compact search are still being compiled. The session sets this.
        self.is_search_compiling: Callable[[], bool] = lambda: False
        self._pages: dict[int, PageState] = {}  # by `Step.table`
        self._pending: tuple[PendingChange, ...] = ()
        self._control: str | None = None  # the key of the control whose input `trying` is handling
        self._lock = threading.Lock()  # A superseded run of the page can still be training.

    def ensure_run(self, progress: Progress = silently) -> Run:
        """Give the current run, and compute it again if `release` has dropped it."""
        while (result := self._run) is None:
            setup = self.state.history.current.setup
            result = run(setup, self.cache, progress)
            with self._lock:
                if setup == self.state.history.current.setup:
                    self._run = result
        return result

    @property
    def run(self) -> Run:
        """The current run, without its test scores while the visitor has them hidden."""
        result = self.ensure_run()
        return result.with_test_hidden if self.state.table.hides_test and result.test else result

    @property
    def pins(self) -> dict[str, Pin]:
        """The pinned runs by name, without their test scores while those are hidden."""
        if not self.state.table.hides_test:
            return self._pins
        return {name: pin.with_test_hidden for name, pin in self._pins.items()}

    @property
    def is_released(self) -> bool:
        return self._run is None

    def release(self) -> None:
        """Free the memory of results that can be computed again. While a change is pending, do nothing."""
        with self._lock:
            if not self._pending:
                self._run = self.previous = None
                for pages in self._pages.values():
                    pages.release()

    def set_files_aside(self) -> None:
        """Move the visitor's large files to the disk, from where they are read if they are needed again."""
        for source in self.state.files:
            if not source.is_bundled:
                source.set_aside()

    def holdings(self) -> Iterator[Holding]:
        """List the large objects that the workspace keeps in memory, each with its size in bytes."""
        yield from self.state.holdings()
        for source in self.waiting.sources:
            yield source, source.bytes_in_memory
        for pages in list(self._pages.values()):
            yield from pages.holdings()
        trees = [pin.model.tree for pin in self._pins.values()]
        if result := self._run:
            yield from ((part, part.nbytes) for part in (result.fit.dataset, result.fit.grown))
            yield result.sheet, 2 * result.sheet.nbytes  # with its typed columns
        yield from ((tree, tree.nbytes) for tree in trees)

    @property
    def bytes_to_read(self) -> int:
        """The unpacked size of the uploads that are waiting to be read."""
        return sum(change.size for change in self._pending)

    @property
    def pages(self) -> PageState:
        """What the pages remember about the open table."""
        return self._pages.setdefault(self.state.history.current.table, PageState())

    @property
    def sample(self) -> Sample | None:
        """The sample that is open, or None if the table is the visitor's own."""
        return sample_of(self.state.history.current.setup.source)

    @property
    def usual_column(self) -> str:
        """The column that is chosen at first: the one that the sample suggests, or else the root's."""
        model = self.run.model
        sample = self.sample
        if sample and sample.column != model.target.name and sample.column in model.by_name:
            return sample.column
        # A root that is a leaf tests no column, so the first stands in.
        root_column = max(0, model.tree.column[0])
        return model.features[root_column].name

    @property
    def is_settled(self) -> bool:
        """Whether no change is waiting to be trained."""
        return not self._pending

    @property
    def is_reading(self) -> bool:
        """Whether a pending change has to read a file."""
        return any(change.reads_a_file for change in self._pending)

    @property
    def history(self) -> History:
        """The undo history as it will be once the changes that are still training have been applied."""
        with self._lock:
            history = self.state.history
            pending = self._pending
        return expected_history(history, pending)

    @property
    def recipe(self) -> Recipe:
        """The current recipe, including the changes that are still training."""
        return self.history.current.setup.recipe

    @contextmanager
    def trying(self, control: str | None = None, label: Message | None = None) -> Iterator[None]:
        """Catch bad input inside the `with` block, and keep it as `problem` for the page to show.

        `control` is the key of the control at which to show it, also if a change that the block requests is
        refused later. With a `label`, a complaint about a key of the recipe names that label instead.
        """
        self.problem = None
        self._control = control
        try:
            yield
        except (GainlyError, MemoryError) as error:
            complaint = first_complaint(error) if label else None
            message = complaint.about(label) if complaint else error_message_of(error)
            readings = error.readings if isinstance(error, AmbiguousNumbers) else ()
            self.problem = Problem(message, control, readings)
        finally:
            self._control = None

    def request(self, change: PendingChange) -> None:
        """Queue a change for `apply_pending`."""
        with self._lock:
            self._pending += (replace(change, control=self._control),)

    def alter(self, altered: Callable[[Setup], Setup], **details: Any) -> None:
        """Queue a change to the open table's setup. `details` are further fields of the `PendingChange`."""

        def apply(history: History, _: Progress) -> Outcome:
            before = history.current.setup
            after, notices = without_stale_test_pruning(before, altered(before))
            return Outcome(history.then(after), notices)

        self.request(PendingChange(apply, **details))

    def change(self, changes: Changes) -> None:
        """Queue changes to the recipe."""
        changed(self.recipe, changes)  # What no table could accept is refused at once.
        self.alter(lambda setup: replace(setup, recipe=changed(setup.recipe, changes)))

    def quick_if_compiling(self, recipe: Recipe) -> Recipe:
        """Give a new table's recipe a quick greedy tree, if the compact search is not compiled yet."""
        return quick_recipe(recipe) if self.is_search_compiling() else recipe

    def open_sample(self, sample: Sample) -> None:
        setup = sample.setup  # A course's table may turn out to be bad.
        self.request(PendingChange(lambda history, _: Outcome(history.with_table(setup))))

    def undo(self) -> None:
        self.request(PendingChange(lambda history, _: Outcome(history.moved(-1)), moves_by=-1))

    def redo(self) -> None:
        self.request(PendingChange(lambda history, _: Outcome(history.moved(1)), moves_by=1))

    def apply_pending(self, progress: Progress = silently) -> None:
        """Train the queued changes and adopt the result. A change that is refused becomes `problem`.

        If `progress` interrupts this, the changes stay pending.
        """
        while changes := self._pending:
            # The new run is compared with the one before, unless it is of a new file.
            if not self.bytes_to_read:
                self.ensure_run(progress)
            outcome, result, refusals = train_changes(
                Outcome(self.state.history, self.notices), changes, self.cache, progress
            )
            new_state = self.state.with_history(outcome.history, outcome.tables)
            pins = self._trained_pins(new_state, self._pins, progress)
            with self._lock:
                if self._pending[: len(changes)] != changes:
                    continue  # Another run of the page has applied them meanwhile.
                self._pending = self._pending[len(changes) :]
                self._commit(outcome, result, pins)
            if self.handover:
                self.handover.report(self.state.history.current.setup)
            for change, message in refusals:
                self.problem = Problem(change.on_refusal(message), change.control)

    def _commit(self, outcome: Outcome, result: Run | None, pins: dict[str, Pin]) -> None:
        """Adopt the outcome of training, under the lock. `result` is None if every change was refused."""
        earlier = self._run
        earlier_table = self.state.history.current.table
        was_test_hidden = self.state.table.hides_test
        self.state = self.state.with_history(outcome.history, outcome.tables)
        self._run = result or earlier
        self.notices = outcome.notices
        outcome.set_up_pages(self.pages)
        if result is None:
            return
        self.waiting.refused = None
        self.asks_for_target = outcome.asks_for_target
        if outcome.history.current.table == earlier_table:
            self.previous = Pin.of("", earlier) if earlier else None
            if earlier_table in outcome.tables:
                self._pins = pins
                if was_test_hidden != self.state.table.hides_test:  # The change would give the scores away.
                    self.previous = None
            if earlier and not self.state.table.hides_test and _are_rivals(earlier, result):
                self.state = self.state.with_table_state(
                    replace(self.state.table, has_compared_test_scores=True)
                )
            return
        self.opened = self._opened_model_of(self.state.table)
        self.previous = None
        self._pins = pins
        self.waiting = WaitingFiles()
        if earlier_pages := self._pages.get(earlier_table):
            earlier_pages.release()  # Work that still waits would keep that table in memory.
        reachable = {step.table for step in outcome.history.steps}
        self._pages = {table: pages for table, pages in self._pages.items() if table in reachable}

    def _trained_pins(
        self, state: WorkspaceState, known: Mapping[str, Pin], progress: Progress
    ) -> dict[str, Pin]:
        """Train the pins of a state's open table. Those in `known` are reused if their setup is the same."""
        pins = {}
        for name, setup in state.table.pins.items():
            if name in known and known[name].setup == setup:
                pins[name] = known[name]
            else:
                pins[name] = Pin.of(name, run(setup, self.cache, progress))
        return pins

    def _opened_model_of(self, table: TableState) -> OpenedModel | None:
        if not table.model:
            return None
        return self.cache.run(opened_model, table.model, table.model_table, cache=self.cache)

    def update_table_state(self, **parts: Any) -> None:
        """Replace parts of the open table's `TableState`. They are stored, but are no step to undo."""
        table = replace(self.state.table, **parts)
        pins = self._trained_pins(self.state.with_table_state(table), self._pins, silently)
        opened = self._opened_model_of(table) if parts.keys() & {"model", "model_table"} else self.opened
        with self._lock:  # The state is read again, since another thread may have changed it meanwhile.
            if "hides_test" in parts:  # The change from the run before would give away its hidden scores.
                self.previous = None
            self.opened = opened
            self._pins = pins
            self.state = self.state.with_table_state(replace(self.state.table, **parts))
